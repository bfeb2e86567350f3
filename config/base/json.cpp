#include "config/base/json.hpp"

namespace graph_os {

std::string dump(const json& value, int indent) {
  return value.dump(indent, ' ', false, json::error_handler_t::replace);
}

const json& member(const json& object, std::string_view key) {
  static const json null;
  auto found = object.find(key);
  return found == object.end() ? null : *found;
}

std::string_view string_member(const json& object, std::string_view key) {
  const auto& value = member(object, key);
  return value.is_string() ? std::string_view{value.get_ref<const std::string&>()} : "";
}

} // namespace graph_os
