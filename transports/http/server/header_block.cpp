#include "transports/http/server/header_block.hpp"

#include <algorithm>

#include "config/base/text.hpp"
#include "transports/http/server/exchange.hpp"

namespace graph_os::http {
namespace {

/// Those of an MCP request with its token.
constexpr size_t usual_fields = 16;
constexpr size_t usual_header_bytes = 1000;

} // namespace

bool header_block::add_to_name(std::string_view part) {
  if (fields_.empty()) {
    fields_.reserve(usual_fields);
    text_.reserve(usual_header_bytes);
  }
  if (!std::exchange(in_name_, true))
    fields_.push_back({.name = static_cast<uint32_t>(text_.size())});
  text_ += part;
  fields_.back().value = fields_.back().end = text_.size();
  return fields_.size() <= most_fields;
}

void header_block::add_to_value(std::string_view part) {
  if (fields_.empty())
    return;
  in_name_ = false;
  text_ += part;
  fields_.back().end = text_.size();
}

std::string_view header_block::name_of(const field& one) const {
  return {text_.data() + one.name, text_.data() + one.value};
}

std::string_view header_block::value_of(const field& one) const {
  return trim({text_.data() + one.value, text_.data() + one.end});
}

header_block::position header_block::find(std::string_view name, position from) const {
  return std::find_if(from, fields_.end(),
                      [&](const field& one) { return same_name(name_of(one), name); });
}

std::string_view header_block::first(std::string_view name) const {
  auto found = find(name, fields_.begin());
  return found == fields_.end() ? "" : value_of(*found);
}

std::string_view header_block::operator[](std::string_view name) const {
  auto found = find(name, fields_.begin());
  if (found == fields_.end())
    return "";
  auto next = find(name, found + 1);
  if (next == fields_.end())
    return value_of(*found);
  auto [joined, fresh] = joined_.try_emplace(found, value_of(*found));
  for (; fresh && next != fields_.end(); next = find(name, next + 1))
    joined->second.append(", ").append(value_of(*next));
  return joined->second;
}

std::vector<std::pair<std::string, std::string>> header_block::starting_with(
    std::string_view prefix) const {
  std::vector<std::pair<std::string, std::string>> found;
  for (const auto& one : fields_)
    if (same_name(name_of(one).substr(0, prefix.size()), prefix))
      found.emplace_back(name_of(one), value_of(one));
  return found;
}

} // namespace graph_os::http
