#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "actors/graph/model/budget.hpp"
#include "actors/graph/store/read_ahead.hpp"
#include "actors/graph/store/text_index.hpp"
#include "actors/graph/store/value_index.hpp"

namespace graph_os::graph {

enum class direction { outgoing, incoming, both };

constexpr direction opposite(direction way) {
  if (way == direction::both)
    return way;
  return way == direction::outgoing ? direction::incoming : direction::outgoing;
}

/// Which of a node's relationships to follow.
struct edge_filter {
  direction way = direction::both;

  /// Empty: any type.
  std::span<const std::string> types;

  std::optional<node_key> other_end;
};

/// What a transaction has done so far.
struct changes {
  size_t nodes_created = 0;
  size_t nodes_deleted = 0;
  size_t relationships_created = 0;
  size_t relationships_deleted = 0;
  size_t properties_set = 0;
  size_t labels_added = 0;
  size_t labels_removed = 0;
};

/// Called for each thing found; returns false to stop the search.
template <class T>
using visitor = std::function<bool(const T&)>;

/// One graph, as one transaction sees it. Its SQL is fixed text, and all else is bound. A search
/// returns false if its visitor stopped it; no visitor may write.
class transaction {
public:
  transaction(storage::connection& db, storage::access mode);
  transaction(const transaction&) = delete;
  transaction& operator=(const transaction&) = delete;
  ~transaction();

  /// Refuses if a removed node still has relationships.
  void commit();

  bool can_write() const { return mode_ == storage::access::write; }
  const changes& changed() const { return changed_; }

  std::optional<node_key> find(std::string_view id);

  /// Like `find`, but refuses an id that no node has.
  node_key require(std::string_view id);

  std::shared_ptr<const node> read(node_key key);
  value properties_of(const edge& relationship);
  bool removed(node_key key) const { return removed_nodes_.contains(key); }
  bool removed(const edge& relationship) const { return removed_edges_.contains(relationship.key); }

  bool scan(const node_range& range, const visitor<node_key>& visit);

  /// How many index rows `scan` would read, counted no further than `cap`.
  int64_t estimate(const node_range& range, int64_t cap);

  /// A loop is visited once, whatever the direction.
  bool expand(node_key from, const edge_filter& wanted, const visitor<edge>& visit);

  /// Every relationship, or those of one type, oldest first.
  bool scan_edges(std::optional<std::string_view> type, const visitor<edge>& visit);

  std::vector<std::pair<std::string, int64_t>> label_counts();
  std::vector<std::pair<std::string, int64_t>> type_counts();
  int64_t node_count();

  /// The keys that any node has, `id` included.
  std::vector<std::string> property_keys();
  std::vector<search_hit> search(std::string_view text, size_t count);

  /// Refuses an id that is taken.
  node_key add(const node& fresh);

  /// Gives a node other labels and properties. Its id cannot change.
  void update(node_key key, std::vector<std::string> labels, value properties);
  void remove(node_key key);

  /// Removes the node's relationships, or some of them.
  void detach(node_key key, const edge_filter& which = {});

  edge add(node_key source, std::string type, node_key target, const value& properties);
  void update(const edge& relationship, const value& properties);
  void remove(const edge& relationship);

  /// Runs `work` unless it has run under this name before, and returns what it returned then.
  /// Refuses a name that was used with another `digest`.
  std::string once(std::string_view name, std::string_view digest,
                   const std::function<std::string()>& work);

private:
  void check_writable() const;
  int64_t next_key(int64_t& last, std::string_view largest_sql);
  void reindex(node_key key, const node* before, const node* after);
  void remember(node_key key, std::shared_ptr<const node> contents);
  std::shared_ptr<const node> load(node_key key, const storage::cursor& row);
  bool visit_edges(const storage::rows& found, bool with_loops, const visitor<edge>& visit);
  bool expand_one_way(node_key from, bool outgoing, const std::string* type,
                      const edge_filter& wanted, const visitor<edge>& visit);

  storage::connection& db_;
  storage::access mode_;
  storage::transaction sql_;
  text_index text_;
  changes changed_;
  int64_t last_node_ = 0;
  int64_t last_edge_ = 0;

  std::unordered_map<node_key, std::shared_ptr<const node>> cache_;
  size_t cache_bytes_ = 0;

  /// Whether each statement is a round trip.
  bool remote_ = db_.speaks() != storage::dialect::sqlite;
  read_ahead next_nodes_;
  read_ahead next_edges_;

  /// Properties of relationships that were read ahead, as JSON.
  std::unordered_map<int64_t, std::string> edge_cache_;

  std::unordered_set<node_key> removed_nodes_;
  std::unordered_set<int64_t> removed_edges_;
  charge removed_memory_;
};

} // namespace graph_os::graph
