#include "actors/protocol/display.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "actors/protocol/wire.hpp"
#include "config/base/text.hpp"

namespace graph_os {
namespace {

constexpr size_t least_shown = 120;
constexpr size_t longest_blank_run = 16;

/// Long runs of blanks would push what follows off the screen.
std::string without_padding(std::string text) {
  const std::string run(longest_blank_run + 1, ' ');
  std::string shown;
  size_t from = 0;
  for (auto at = text.find(run); at != std::string::npos; at = text.find(run, from)) {
    shown.append(text, from, at - from);
    from = std::min(text.find_first_not_of(' ', at), text.size());
    shown += fmt::format("[{} spaces]", from - at);
  }
  return shown.append(text, from);
}

std::string show_value(std::string_view value, size_t room);

/// Shows each part within an equal share of `room`; what a short part leaves goes to the longer.
std::vector<std::string> show_parts(const std::vector<wire::member>& parts, size_t room) {
  std::vector<size_t> by_size(parts.size());
  for (size_t i = 0; i < parts.size(); ++i)
    by_size[i] = i;
  std::stable_sort(by_size.begin(), by_size.end(), [&](size_t a, size_t b) {
    return parts[a].value.size() < parts[b].value.size();
  });
  std::vector<std::string> shown(parts.size());
  auto left = parts.size();
  for (auto i : by_size) {
    if (!parts[i].key.empty())
      shown[i] = show_value(parts[i].key, least_shown) + ": ";
    shown[i] += show_value(parts[i].value, std::max(room / left--, least_shown));
    room -= std::min(room, shown[i].size());
  }
  return shown;
}

std::vector<wire::member> parts_of(std::string_view value) {
  wire::object members{value};
  std::vector<wire::member> parts{members.begin(), members.end()};
  for (auto element : wire::elements(value))
    parts.push_back({{}, element});
  return parts;
}

std::string show_value(std::string_view value, size_t room) {
  if (value.size() > room)
    if (auto parts = parts_of(value); !parts.empty() && parts.size() * least_shown <= room)
      return fmt::format("{}{}{}", value.front(), fmt::join(show_parts(parts, room), ", "),
                         value.back());
  auto text = without_padding(wire::canonical(value));
  if (text.size() <= room)
    return printable(text);
  auto head = utf8_prefix(text, room * 2 / 3);
  auto tail = std::string_view{text}.substr(utf8_prefix(text, text.size() - room / 3).size());
  return fmt::format("{} [… {} BYTES NOT SHOWN …] {}", printable(head),
                     text.size() - head.size() - tail.size(), printable(tail));
}

} // namespace

std::string show_arguments(std::string_view arguments, size_t budget) {
  auto parts = parts_of(arguments);
  if (parts.empty())
    return "(no arguments)";
  if (parts.size() * least_shown > budget * 4)
    return show_value(arguments, budget);
  auto lines = show_parts(parts, budget);
  std::stable_partition(lines.begin(), lines.end(),
                        [](const auto& line) { return line.size() <= 2 * least_shown; });
  return fmt::format("{}", fmt::join(lines, "\n"));
}

} // namespace graph_os
