#pragma once

#include <functional>

#include "actors/protocol/wire.hpp"

/// What a stage's arguments may hold in place of a value:
/// `{"$from": STAGE, "path": POINTER}`, `{"$item": POINTER}`, `{"$join": [...]}`, `{"$literal":
/// VALUE}`.
namespace graph_os::tasks {

struct reference {
  /// Empty for the item of `for_each`.
  std::string stage;
  std::string pointer;

  /// Whether the result's text is meant, and not its data.
  bool text = false;
};

/// Gives the JSON text that a reference stands for.
using resolver = std::function<expected<std::string>(const reference&)>;

/// What a resolver gives for a value that is not known yet. Any `$join` of it is unknown too.
inline constexpr std::string_view unknown_value = R"({"$unknown":true})";

/// `value` with its references replaced. What they bring is never searched for more of them.
expected<std::string> substitute(std::string_view value, const resolver& resolve);

/// What later stages see of a tool's result: its structured content, else its text read as JSON,
/// else its text. Of an array of results, as `for_each` leaves, an array of those.
std::string data_of(std::string_view output, bool text);

} // namespace graph_os::tasks
