#pragma once

#include <functional>

#include "config/catalog_file/entry.hpp"

/// What can be told about a child from its entry alone.
namespace graph_os::config {

/// Whether the target is graph-os: its command, or the URL that this process serves.
bool is_graph_os(const child_target& target, const settings& values);

/// Visits each value that may hold variables and references. `key` is the variable, header or flag
/// that the value belongs to, or else empty.
void for_each_value(child_target& target,
                    const std::function<void(std::string_view key, std::string& value)>& visit);

/// The credentials that are written out in `value`, as opposed to referred to.
std::vector<std::string_view> literal_credentials(std::string_view key, std::string_view value);

/// Whether a stdio child gets this variable of ours without asking for it.
bool is_inherited(std::string_view variable);

} // namespace graph_os::config
