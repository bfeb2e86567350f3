#pragma once

#include <set>

#include "actors/graph/store/transaction.hpp"

namespace graph_os::graph {

/// A relationship that names its ends by their ids.
struct edge_record {
  std::string source;
  std::string type;
  std::string target;
  value properties = value(map{});
};

/// Reads a JSON object as a node or a relationship. Members that we do not know become properties.
node to_node(map record);
edge_record to_edge(map record);

/// Whether an object that does not say what it is looks like a relationship.
bool describes_edge(const map& record);

/// An object given as such or as JSON text; null is an empty one.
value to_object(const value& given, std::string_view what);

/// Adds nodes and relationships in any order, and updates those that are there already.
class loader {
public:
  /// What a second relationship with the same ends and type does, within one load.
  enum class repeats { update, add };

  /// `position` spells a row's number for messages, as in "line 7".
  loader(transaction& graph, repeats repeated, std::function<std::string(size_t)> position)
      : graph_{graph}, repeated_{repeated}, position_{std::move(position)} {}

  /// The rows that follow are another file's. They may describe nodes that earlier ones named.
  void start_file(std::string name);

  /// Runs `work`, and names the row in any problem.
  void at_row(size_t row, const std::function<void()>& work);

  /// New labels go first; properties are merged, and a null removes one. With `repeats::add`,
  /// refuses a property to which an earlier row gave another value.
  void put(const node& given);

  /// Its ends must exist by `finish`, unless `invent_ends` makes bare nodes of them.
  void put(const edge_record& given, bool invent_ends = false);

  void finish() const;

private:
  /// A file's number and a row's.
  using place = std::pair<size_t, size_t>;
  using key_list = std::vector<std::string>;

  /// The properties of a node that one row was the first to give.
  struct first_mention {
    place where;
    const key_list* keys;
  };

  std::string spelled(place where) const;
  void check_agreement(node_key key, const node& given, const value& stored);
  std::optional<node_key> look_up(const std::string& id);
  node_key add(const node& fresh);
  node_key end_of_edge(const std::string& id, bool invent);
  std::optional<edge> counterpart(node_key source, const std::string& type, node_key target);

  transaction& graph_;
  repeats repeated_;
  std::function<std::string(size_t)> position_;
  std::vector<std::string> files_{""};
  place here_;
  std::unordered_map<std::string, node_key> keys_;

  /// Nodes that a relationship has named and no row has yet described, with that first row.
  std::unordered_map<std::string, place> awaited_;

  std::unordered_multimap<node_key, first_mention> mentions_;

  /// Most rows of a file have the same keys, which are held once.
  std::set<key_list> key_lists_;

  /// Keys only grow, so these tell what this file made from what was there.
  node_key first_new_node_{INT64_MAX};
  int64_t first_new_edge_ = INT64_MAX;
  std::unordered_set<int64_t> updated_edges_;
};

} // namespace graph_os::graph
