#include "actors/graph/cypher/tokens.hpp"

#include <algorithm>

#include "config/base/text.hpp"

namespace graph_os::graph {

void refuse_at(std::string_view source, size_t at, fault kind, std::string_view detail,
               std::string_view message) {
  size_t line = 1;
  size_t column = 1;
  for (const char c : source.substr(0, at)) {
    line += c == '\n' ? 1 : 0;
    column = c == '\n' ? 1 : column + ((c & 0xc0) != 0x80 ? 1 : 0);
  }
  refuse(kind, detail, "{} (line {}, column {})", message, line, column);
}

bool token::is(std::string_view spelling) const {
  return (what == form::word || what == form::symbol) && same_name(text, spelling);
}

const token& token_stream::peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const token& token_stream::take() {
  const token& taken = peek();
  next_ = std::min(next_ + 1, tokens_.size() - 1);
  return taken;
}

bool token_stream::accept(std::string_view spellings) {
  size_t count = 0;
  for (size_t from = 0; from < spellings.size();) {
    const size_t to = std::min(spellings.find(' ', from), spellings.size());
    if (!peek(count++).is(spellings.substr(from, to - from)))
      return false;
    from = to + 1;
  }
  next_ += count;
  return true;
}

void token_stream::expect(std::string_view spellings) {
  if (!accept(spellings))
    unexpected(quote(spellings));
}

std::string token_stream::name(std::string_view what) {
  if (!peek().is_name())
    unexpected(what);
  return take().text;
}

std::string_view token_stream::text_since(size_t at) const {
  return source_.substr(at, tokens_[next_ - 1].end - at);
}

void token_stream::unexpected(std::string_view wanted) const {
  const token& found = peek();
  fail("UnexpectedSyntax",
       fmt::format("expected {} but found {}", wanted,
                   found.what == token::form::end
                       ? "the end of the query"
                       : quote(source_.substr(found.at, found.end - found.at))));
}

void token_stream::unsupported(std::string_view feature) const {
  fail("Feature", fmt::format("{} is not supported", feature), fault::unsupported);
}

void token_stream::fail(std::string_view detail, std::string_view message, fault kind) const {
  refuse_at(source_, peek().at, kind, detail, message);
}

} // namespace graph_os::graph
