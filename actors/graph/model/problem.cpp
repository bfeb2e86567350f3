#include "actors/graph/model/problem.hpp"

#include <array>

#include "config/base/text.hpp"

namespace graph_os::graph {

std::string_view to_string(fault kind) {
  static constexpr std::array<std::string_view, 12> names{"SyntaxError",
                                                          "SemanticError",
                                                          "TypeError",
                                                          "ArgumentError",
                                                          "ArithmeticError",
                                                          "EntityNotFound",
                                                          "ConstraintVerificationFailed",
                                                          "Unsupported",
                                                          "Timeout",
                                                          "TooLarge",
                                                          "Busy",
                                                          "Unavailable"};
  return names.at(static_cast<size_t>(kind));
}

std::string quote(std::string_view text) {
  return fmt::format("\"{}\"", printable(shortened(text, 80)));
}

} // namespace graph_os::graph
