#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "actors/graph/model/problem.hpp"

namespace graph_os::graph {

/// Throws a problem that says where in the query `source` it lies.
[[noreturn]] void refuse_at(std::string_view source, size_t at, fault kind, std::string_view detail,
                            std::string_view message);

struct token {
  enum class form { word, quoted_name, integer, real, string, parameter, symbol, end };

  form what = form::end;

  /// With quotes and escapes resolved.
  std::string text;
  size_t at = 0;
  size_t end = 0;

  /// For an opening bracket, how many tokens ahead it closes.
  size_t span = 0;

  bool is_name() const { return what == form::word || what == form::quoted_name; }

  /// Whether this is the symbol, or the keyword in any case.
  bool is(std::string_view spelling) const;
};

/// Ends with a token of the form `end`.
std::vector<token> tokenize(std::string_view source);

/// The parser's place in a query.
class token_stream {
public:
  explicit token_stream(std::string_view source) : source_{source}, tokens_{tokenize(source)} {}

  const token& peek(size_t ahead = 0) const;
  const token& take();

  /// Takes the symbols or keywords, which spaces separate, if they all come next.
  bool accept(std::string_view spellings);
  void expect(std::string_view spellings);
  std::string name(std::string_view what);

  /// The query's text from `at` to the end of the last token taken.
  std::string_view text_since(size_t at) const;

  [[noreturn]] void unexpected(std::string_view wanted) const;
  [[noreturn]] void unsupported(std::string_view feature) const;
  [[noreturn]] void fail(std::string_view detail, std::string_view message,
                         fault kind = fault::syntax) const;

private:
  std::string_view source_;
  std::vector<token> tokens_;
  size_t next_ = 0;
};

} // namespace graph_os::graph
