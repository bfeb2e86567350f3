#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace graph_os {

using json = nlohmann::json;

/// JSON text. Bytes that are not UTF-8 become U+FFFD, so this never throws.
std::string dump(const json& value, int indent = -1);

/// The member `key` of `object`, or null when there is none or `object` is no object.
const json& member(const json& object, std::string_view key);

/// The string member `key` of `object`, or "" when there is no such string.
std::string_view string_member(const json& object, std::string_view key);

} // namespace graph_os
