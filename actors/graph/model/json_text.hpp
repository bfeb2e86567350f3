#pragma once

#include <functional>

#include "actors/graph/model/value.hpp"

/// Values to and from JSON text. Integers and floats stay apart: 1 is not written as 1.0.
namespace graph_os::graph {

/// Refuses what it could not keep: a repeated key, or an integer beyond 64 bits.
value parse_json(std::string_view text);

/// Gives the JSON form of what has none of its own: a node, relationship, path, NaN or infinity.
using json_stand_in = std::function<value(const value&)>;

/// Without a `stand_in`, refuses what has no JSON form.
void append_json(std::string& out, const value& item, const json_stand_in& stand_in = {});

std::string to_json(const value& item);

/// The shortest spelling that reads back as the same float.
std::string spell(double number);

bool is_utf8(std::string_view text);

} // namespace graph_os::graph
