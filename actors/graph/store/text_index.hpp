#pragma once

#include "actors/graph/store/node.hpp"
#include "actors/storage/storage.hpp"

namespace graph_os::graph {

struct search_hit {
  node_key node;
  double score;
};

class word_store;

/// Full-text search over ids, labels and property values.
class text_index {
public:
  struct document {
    std::string id;
    std::string labels;
    std::string body;

    bool operator==(const document&) const = default;
  };

  static std::string_view tables(storage::dialect spoken);

  explicit text_index(storage::connection& db);
  ~text_index();

  /// Notes that a node was added (no `before`), changed, or removed (no `after`).
  void update(node_key key, const node* before, const node* after);

  /// Writes what was noted.
  void flush();

  /// The best matches for free text, best first.
  std::vector<search_hit> search(std::string_view text, size_t count);

private:
  struct change {
    std::optional<document> before;
    std::optional<document> after;
  };

  static std::optional<document> document_of(const node* source);

  std::unique_ptr<word_store> words_;

  /// FTS5 writes a new segment whenever keys do not ascend, so changes wait here to be sorted.
  std::map<node_key, change> pending_;
  size_t pending_bytes_ = 0;
};

} // namespace graph_os::graph
