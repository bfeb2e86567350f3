#include "actors/graph/store/word_store.hpp"

namespace graph_os::graph {
namespace {

/// Each term is quoted, so that nothing in a word is read as search syntax.
std::string expression_of(const word_store::terms& terms, std::string_view separator) {
  std::string out;
  for (auto [words, prefix] : terms) {
    std::replace(words.begin(), words.end(), '"', ' ');
    out += fmt::format("{}\"{}\"{}", out.empty() ? "" : separator, words, prefix ? "*" : "");
  }
  return out;
}

class fts5_words final : public word_store {
public:
  explicit fts5_words(storage::connection& db) : db_{db} {}

  void remove(node_key key, const document& text) override {
    db_.execute(
        "INSERT INTO node_text (node_text, rowid, id, labels, body)"
        " VALUES ('delete', $1, $2, $3, $4)",
        {static_cast<int64_t>(key), text.id, text.labels, text.body});
  }

  void add(node_key key, const document& text) override {
    db_.execute("INSERT INTO node_text (rowid, id, labels, body) VALUES ($1, $2, $3, $4)",
                {static_cast<int64_t>(key), text.id, text.labels, text.body});
  }

  int64_t count_nodes(const search_term& term, int64_t cap) override {
    auto found = db_.query(
        "SELECT count(*) FROM (SELECT 1 FROM node_text WHERE node_text MATCH $1 LIMIT $2)",
        {expression_of({term}, ""), cap});
    found->next();
    return found->integer(0);
  }

  std::vector<search_hit> best(const terms& any, const terms& all, size_t count) override {
    std::string expression = expression_of(any, " OR ");
    if (!all.empty())
      expression += fmt::format("{}({})", any.empty() ? "" : " OR ", expression_of(all, " AND "));
    auto found = db_.query(
        "SELECT rowid, -bm25(node_text, $3, $4, $5) AS score FROM node_text"
        " WHERE node_text MATCH $1 ORDER BY score DESC, rowid LIMIT $2",
        {expression, count, word_weights[0], word_weights[1], word_weights[2]});
    std::vector<search_hit> hits;
    while (found->next())
      hits.push_back({node_key{found->integer(0)}, found->real(1)});
    return hits;
  }

private:
  storage::connection& db_;
};

} // namespace

const std::string_view embedded_word_tables =
    "CREATE VIRTUAL TABLE node_text USING fts5(id, labels, body, content = '',"
    " tokenize = 'porter unicode61 remove_diacritics 2');";

std::unique_ptr<word_store> embedded_words(storage::connection& db) {
  return std::make_unique<fts5_words>(db);
}

} // namespace graph_os::graph
