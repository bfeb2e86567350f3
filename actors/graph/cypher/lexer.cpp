#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "actors/graph/cypher/tokens.hpp"
#include "actors/graph/model/json_text.hpp"
#include "actors/graph/model/unicode.hpp"

namespace graph_os::graph {
namespace {

constexpr size_t max_query_bytes = 1 << 20;

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_word_part(char c) {
  return c == '_' || (c & 0x80) != 0 || std::isalnum(c) != 0;
}

class lexer {
public:
  explicit lexer(std::string_view source) : source_{source} {}

  token next() {
    skip_blanks();
    token result{.at = at_};
    const char c = peek();
    if (at_ == source_.size()) {
      result.what = token::form::end;
    } else if (is_digit(c) || (c == '.' && is_digit(peek(1)))) {
      result.what = number();
      result.text = source_.substr(result.at, at_ - result.at);
    } else if (c == '\'' || c == '"') {
      result.what = token::form::string;
      result.text = string();
    } else if (c == '$') {
      ++at_;
      result.what = token::form::parameter;
      result.text = name();
    } else if (c == '`' || is_word_part(c)) {
      result.what = c == '`' ? token::form::quoted_name : token::form::word;
      result.text = name();
    } else {
      result.what = token::form::symbol;
      result.text = symbol();
    }
    result.end = at_;
    return result;
  }

private:
  char peek(size_t ahead = 0) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\0';
  }

  bool skip(std::string_view text) {
    const bool there = source_.substr(at_).starts_with(text);
    at_ += there ? text.size() : 0;
    return there;
  }

  [[noreturn]] void fail(size_t at, std::string_view message) const {
    refuse_at(source_, at, fault::syntax, "UnexpectedSyntax", message);
  }

  void skip_blanks() {
    // The last two are the no-break space and the byte order mark, which come with pasted text.
    static constexpr std::array blanks{" ", "\t", "\n", "\r", "\f", "\u00a0", "\ufeff"};
    for (size_t start = at_;; start = at_) {
      if (skip("//")) {
        at_ = std::min(source_.find('\n', at_), source_.size());
      } else if (skip("/*")) {
        at_ = source_.find("*/", at_);
        if (at_ == std::string_view::npos)
          fail(start, "this comment is never closed");
        at_ += 2;
      } else if (std::none_of(blanks.begin(), blanks.end(), [&](auto b) { return skip(b); })) {
        return;
      }
    }
  }

  void skip_digits() {
    while (is_digit(peek()))
      ++at_;
  }

  /// Takes stray letters too, so that the parser refuses `12abc` as one bad number.
  token::form number() {
    skip_digits();
    bool real = peek() == '.' && is_digit(peek(1));
    at_ += real ? 1 : 0;
    skip_digits();
    if (peek() == 'e' || peek() == 'E') {
      real = true;
      at_ += peek(1) == '-' || peek(1) == '+' ? 2 : 1;
    }
    while (is_word_part(peek()))
      ++at_;
    return real ? token::form::real : token::form::integer;
  }

  std::string name() {
    const size_t start = at_;
    std::string text;
    if (skip("`")) {
      while (peek() != '`' || peek(1) == '`') {
        if (at_ == source_.size())
          fail(start, "this quoted name is never closed");
        text += skip("``") ? '`' : source_[at_++];
      }
      ++at_;
    } else {
      while (is_word_part(peek()) && !source_.substr(at_).starts_with("\u00a0"))
        text += source_[at_++];
    }
    if (text.empty())
      fail(start, "a name cannot be empty");
    return text;
  }

  std::string string() {
    const size_t start = at_;
    const char closing = source_[at_++];
    std::string text;
    while (peek() != closing) {
      if (at_ == source_.size())
        fail(start, "this string is never closed");
      if (skip("\\"))
        text += escape();
      else
        text += source_[at_++];
    }
    ++at_;
    return text;
  }

  uint32_t hex(size_t count) {
    const std::string_view digits = source_.substr(at_, count);
    uint32_t code = 0;
    if (std::from_chars(digits.begin(), digits.end(), code, 16).ptr != digits.begin() + count)
      fail(at_, "a Unicode escape needs hexadecimal digits");
    at_ += count;
    return code;
  }

  std::string escape() {
    constexpr std::string_view letters = "\\'\"`bfnrt";
    constexpr std::string_view meanings = "\\'\"`\b\f\n\r\t";
    const size_t start = at_ - 1;
    if (const size_t known = letters.find(peek()); known != std::string_view::npos) {
      ++at_;
      return {meanings[known]};
    }
    if (peek() != 'u' && peek() != 'U')
      fail(start, "unknown escape: write a backslash as \\\\");
    uint32_t code = hex(source_[at_++] == 'u' ? 4 : 8);
    if (code >> 10 == 0xd800 >> 10 && skip("\\u"))
      if (const uint32_t low = hex(4); low >> 10 == 0xdc00 >> 10)
        code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
      fail(start, "this escape is no Unicode character");
    return encode(std::wstring(1, static_cast<wchar_t>(code)));
  }

  std::string symbol() {
    for (const char* pair : {"<=", ">=", "<>", "!=", "=~", "..", "+=", "::", "||"})
      if (skip(pair))
        return pair;
    return {source_[at_++]};
  }

  std::string_view source_;
  size_t at_ = 0;
};

} // namespace

std::vector<token> tokenize(std::string_view source) {
  if (source.size() > max_query_bytes)
    refuse(fault::too_large, "QueryLimit", "a query takes at most 1 MiB: pass data as parameters");
  if (!is_utf8(source))
    refuse(fault::syntax, "UnexpectedSyntax", "the query is not UTF-8");
  lexer reader{source};
  std::vector<token> tokens;
  std::vector<size_t> open;
  do {
    const token& last = tokens.emplace_back(reader.next());
    if (last.is("(") || last.is("[") || last.is("{")) {
      open.push_back(tokens.size() - 1);
    } else if (!open.empty() && (last.is(")") || last.is("]") || last.is("}"))) {
      tokens[open.back()].span = tokens.size() - 1 - open.back();
      open.pop_back();
    }
  } while (tokens.back().what != token::form::end);
  return tokens;
}

} // namespace graph_os::graph
