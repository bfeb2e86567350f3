#pragma once

#include <array>
#include <string_view>

/// The names under which a record or a CSV header gives each part, the most specific first.
namespace graph_os::graph::fields {

constexpr std::array<std::string_view, 2> id{"node_id", "id"};
constexpr std::array<std::string_view, 4> labels{"labels", "node_type", "label", "type"};
constexpr std::array<std::string_view, 4> source{"source_id", "start_id", "source", "from"};
constexpr std::array<std::string_view, 4> target{"target_id", "end_id", "target", "to"};
constexpr std::array<std::string_view, 4> rel_type{"rel_type", "relationship", "type", "label"};

} // namespace graph_os::graph::fields
