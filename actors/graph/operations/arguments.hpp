#pragma once

#include "actors/graph/store/transaction.hpp"

namespace graph_os::graph {

/// Whether an argument says nothing. Models often send such for the parameters they do not use.
bool is_blank(const value& argument);

const std::string& required_text(const value& arguments, std::string_view name);

/// A whole number from 1 to `most`.
size_t count_argument(const value& arguments, std::string_view name, size_t otherwise, size_t most);

/// One choice of a tool's `action`.
struct action {
  std::string_view name;

  /// The arguments that it takes, separated by spaces.
  std::string_view takes;
  std::string (*run)(transaction&, const value& arguments);
};

/// Refuses an argument that the action would ignore: it may be a condition that the caller trusts.
const action& chosen_action(std::span<const action> actions, const value& arguments);

/// A node as search and analysis list it: its `id` and `node_type`.
map summary_of(const node& listed);

} // namespace graph_os::graph
