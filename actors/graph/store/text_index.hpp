#pragma once

#include "actors/graph/store/node.hpp"
#include "actors/storage/storage.hpp"

namespace graph_os::graph {

struct search_hit {
  node_key node;
  double score;
};

/// Full-text search over ids, labels and property values. Engines share no SQL for this, so it is
/// the one part of the graph that each needs for itself.
class text_index {
public:
  static std::string_view tables(storage::dialect spoken);

  explicit text_index(storage::connection& db) : db_{db} {}

  /// Notes that a node was added (no `before`), changed, or removed (no `after`).
  void update(node_key key, const node* before, const node* after);

  /// Writes what was noted.
  void flush();

  /// The best matches for free text, best first.
  std::vector<search_hit> search(std::string_view text, size_t count);

private:
  struct document {
    std::string id;
    std::string labels;
    std::string body;

    bool operator==(const document&) const = default;
  };

  struct change {
    std::optional<document> before;
    std::optional<document> after;
  };

  static std::optional<document> document_of(const node* source);
  int64_t count_matches(const std::string& term);
  std::vector<search_hit> best(const std::string& expression, size_t count);

  storage::connection& db_;

  /// FTS5 writes a new segment whenever keys do not ascend, so changes wait here to be sorted.
  std::map<node_key, change> pending_;
  size_t pending_bytes_ = 0;
};

} // namespace graph_os::graph
