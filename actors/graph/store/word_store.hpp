#pragma once

#include <array>

#include "actors/graph/store/text_index.hpp"

namespace graph_os::graph {

/// Words that must follow each other.
struct search_term {
  std::string words;

  /// Whether the last may be the start of a longer one.
  bool prefix = false;

  bool operator==(const search_term&) const = default;
};

/// What a word counts for in a node's id, in its labels and in its properties.
constexpr std::array<int, 3> word_weights{5, 2, 1};

/// The tables of a text index. Engines share no SQL for these, but find and rank alike.
class word_store {
public:
  using document = text_index::document;
  using terms = std::vector<search_term>;

  virtual ~word_store() = default;

  /// `text` is what was added.
  virtual void remove(node_key key, const document& text) = 0;
  virtual void add(node_key key, const document& text) = 0;

  /// Writes what `remove` and `add` have held back. Between two flushes a node changes once.
  virtual void flush() {}

  /// How many nodes have `term`, counted no further than `cap`.
  virtual int64_t count_nodes(const search_term& term, int64_t cap) = 0;

  /// The best by BM25 of the nodes that have one of `any`, or each of `all`.
  virtual std::vector<search_hit> best(const terms& any, const terms& all, size_t count) = 0;
};

/// On SQLite's FTS5.
std::unique_ptr<word_store> embedded_words(storage::connection& db);
extern const std::string_view embedded_word_tables;

/// On plain tables of PostgreSQL.
std::unique_ptr<word_store> shared_words(storage::connection& db);
extern const std::string_view shared_word_tables;

} // namespace graph_os::graph
