#include "actors/graph/operations/arguments.hpp"

#include <cmath>

#include "config/base/text.hpp"

namespace graph_os::graph {

bool is_blank(const value& argument) {
  return argument.is_null() || (argument.is(kind::string) && argument.as_string().empty()) ||
         (argument.is(kind::list) && argument.as_list().empty()) ||
         (argument.is(kind::map) && argument.as_map().empty());
}

const std::string& required_text(const value& arguments, std::string_view name) {
  if (is_blank(arguments[name]) || !arguments[name].is(kind::string))
    invalid("{} is required, as a string", name);
  return arguments[name].as_string();
}

size_t count_argument(const value& arguments, std::string_view name, size_t otherwise,
                      size_t most) {
  if (arguments[name].is_null())
    return otherwise;
  const double number = arguments[name].as_number();
  if (number < 1 || number > static_cast<double>(most) || number != std::floor(number))
    invalid("{} must be a whole number from 1 to {}", name, most);
  return static_cast<size_t>(number);
}

const action& chosen_action(std::span<const action> actions, const value& arguments) {
  const std::string& name = required_text(arguments, "action");
  const auto chosen = std::find_if(actions.begin(), actions.end(),
                                   [&](const action& each) { return each.name == name; });
  if (chosen == actions.end())
    invalid("there is no action {}", quote(name));
  const auto taken = split(chosen->takes, " ");
  for (const auto& [key, given] : arguments.as_map())
    if (key != "action" && !is_blank(given) && std::count(taken.begin(), taken.end(), key) == 0)
      invalid("{} does not take {}; it takes: {}", name, quote(key), chosen->takes);
  return *chosen;
}

map summary_of(const node& listed) {
  return {{"id", listed.id}, {"node_type", listed.labels.empty() ? value{} : listed.labels[0]}};
}

} // namespace graph_os::graph
