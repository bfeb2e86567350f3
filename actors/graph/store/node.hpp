#pragma once

#include <algorithm>

#include "actors/graph/model/value.hpp"

namespace graph_os::graph {

/// Starts the id of a node that was given none.
constexpr std::string_view generated_id_prefix = "_:";

constexpr size_t max_labels = 256;

struct node {
  std::string id;

  /// The first is what the tools call `node_type`.
  std::vector<std::string> labels;

  /// A map that holds no null.
  value properties = value(map{});

  bool has_label(std::string_view label) const {
    return std::find(labels.begin(), labels.end(), label) != labels.end();
  }

  /// A property as Cypher reads it: `id` is the node's id unless a property has that name.
  value property(std::string_view key) const {
    const value& stored = properties[key];
    return stored.is_null() && key == "id" ? value{id} : stored;
  }
};

/// The map `properties` with `updates` laid over it; a null update removes its key.
value merged(const value& properties, const map& updates);

} // namespace graph_os::graph
