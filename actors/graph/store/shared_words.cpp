// PostgreSQL's own text search has no BM25, cuts words by the database's locale, and takes 1 MB of
// a document at most. So this is an inverted index in a plain table.

#include <endian.h>
#include <cmath>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "actors/graph/model/budget.hpp"
#include "actors/graph/store/read_ahead.hpp"
#include "actors/graph/store/stems.hpp"
#include "actors/graph/store/word_store.hpp"
#include "actors/storage/pipeline.hpp"
#include "config/base/crypto.hpp"

namespace graph_os::graph {
namespace {

/// Words that differ only beyond this are the same word.
constexpr size_t max_word_bytes = 256;
constexpr size_t max_unsent_bytes = 512 << 10;
constexpr size_t nodes_per_probe = 128;
constexpr int64_t rare_enough = 1000;
constexpr size_t bytes_per_match = 64;

/// Where a word stands: the part of the document in the top bits, and below them its position.
using word_place = uint32_t;
constexpr int position_bits = 28;

/// A term in one node.
struct occurrence {
  int64_t node = 0;

  /// How many words the node has.
  int64_t length = 0;

  /// Where the term starts, in order.
  std::vector<word_place> places;
};

struct node_words {
  int64_t length = 0;

  /// For each word its places, as they are stored.
  std::unordered_map<std::string, std::string> places;
};

node_words words_in(const word_store::document& text) {
  node_words all;
  word_place part = 0;
  for (const std::string* words : {&text.id, &text.labels, &text.body}) {
    word_place next = part++ << position_bits;
    for_each_stem(*words, [&](std::string_view stem) {
      const word_place stored = htole32(next++);
      all.places[std::string{stem.substr(0, max_word_bytes)}].append(
          reinterpret_cast<const char*>(&stored), sizeof stored);
      ++all.length;
    });
  }
  return all;
}

std::vector<std::string> stems_of(const search_term& term) {
  std::vector<std::string> stems;
  for_each_stem(term.words,
                [&](std::string_view stem) { stems.emplace_back(stem.substr(0, max_word_bytes)); });
  return stems;
}

/// Where a term starts whose word number `offset` stands at the `stored` places.
std::vector<word_place> starts_from(std::string_view stored, size_t offset) {
  std::vector<word_place> places(stored.size() / sizeof(word_place));
  std::memcpy(places.data(), stored.data(), places.size() * sizeof(word_place));
  for (word_place& place : places)
    place = le32toh(place) - offset;
  std::sort(places.begin(), places.end());
  return places;
}

/// Rows for one statement, as a list for each column.
struct word_rows {
  std::string words, nodes, lengths, places;

  static void append(std::string& column, std::string_view item) {
    column.append(column.empty() ? "" : " ").append(item);
  }
};

class posting_table final : public word_store {
public:
  explicit posting_table(storage::connection& db) : db_{db} {}

  void remove(node_key key, const document& text) override { note(removed_, key, text, -1); }
  void add(node_key key, const document& text) override { note(added_, key, text, 1); }

  void flush() override {
    send_rows();
    if (more_nodes_ != 0 || more_words_ != 0)
      storage::send(db_, "UPDATE word_totals SET nodes = nodes + $1, words = words + $2",
                    {std::exchange(more_nodes_, 0), std::exchange(more_words_, 0)});
  }

  int64_t count_nodes(const search_term& term, int64_t cap) override {
    const auto stems = stems_of(term);
    if (stems.size() == 1 && !term.prefix)
      return count_word(stems[0], cap);
    int64_t count = 0;
    find(term, [&](const occurrence&) { return ++count < cap; });
    return count;
  }

  std::vector<search_hit> best(const terms& any, const terms& all, size_t count) override {
    read_totals();
    charge memory;
    scores total;
    std::optional<scores> in_all;
    const auto narrow = [&](scores found) {
      if (in_all)
        std::erase_if(found, [&](const auto& one) { return !in_all->contains(one.first); });
      for (auto& [node, score] : found)
        score += in_all ? in_all->at(node) : 0;
      in_all = std::move(found);
    };
    for (const search_term& term : any) {
      scores found = score_all(term);
      const size_t before = total.size();
      for (const auto& [node, score] : found)
        total[node] += score;
      memory.add((total.size() - before) * bytes_per_match);
      if (!all.empty())
        narrow(std::move(found));
    }
    for (const search_term& term : all)
      if (std::find(any.begin(), any.end(), term) == any.end())
        narrow(in_all ? score_among(term, *in_all) : score_all(term));
    for (const auto& [node, score] : std::move(in_all).value_or(scores{}))
      total[node] += score;
    return highest(total, count);
  }

private:
  using scores = std::unordered_map<int64_t, double>;

  void note(word_rows& rows, node_key key, const document& text, int sign) {
    const node_words all = words_in(text);
    more_nodes_ += sign;
    more_words_ += sign * all.length;
    const std::string node = std::to_string(static_cast<int64_t>(key));
    const std::string length = std::to_string(all.length);
    for (const auto& [word, places] : all.places) {
      word_rows::append(rows.words, to_hex(word));
      word_rows::append(rows.nodes, node);
      if (sign > 0) {
        word_rows::append(rows.lengths, length);
        word_rows::append(rows.places, to_hex(places));
      }
      if (rows.words.size() + rows.places.size() > max_unsent_bytes)
        send_rows();
    }
  }

  void send_rows() {
    if (const word_rows rows = std::exchange(removed_, {}); !rows.words.empty())
      storage::send(db_, R"(
        DELETE FROM node_words WHERE ctid = ANY (ARRAY(
          SELECT (SELECT ctid FROM node_words WHERE word = decode(w, 'hex') AND node = n::BIGINT)
          FROM unnest(string_to_array($1, ' '), string_to_array($2, ' ')) AS gone (w, n))))",
                    {rows.words, rows.nodes});
    if (const word_rows rows = std::exchange(added_, {}); !rows.words.empty())
      storage::send(db_, R"(
        INSERT INTO node_words SELECT decode(w, 'hex'), n::BIGINT, l::BIGINT, decode(p, 'hex')
        FROM unnest(string_to_array($1, ' '), string_to_array($2, ' '),
                    string_to_array($3, ' '), string_to_array($4, ' ')) AS fresh (w, n, l, p))",
                    {rows.words, rows.nodes, rows.lengths, rows.places});
  }

  void read_totals() {
    auto row = db_.query("SELECT nodes, words FROM word_totals");
    row->next();
    nodes_ = row->real(0);
    average_length_ = row->real(1) / nodes_;
  }

  int64_t count_word(const std::string& stem, int64_t cap) {
    auto row = db_.query(
        "SELECT count(*) FROM (SELECT 1 FROM node_words WHERE word = $1 LIMIT $2) AS some_nodes",
        {storage::blob{stem}, cap});
    row->next();
    return row->integer(0);
  }

  /// The word whose nodes are read; the others are looked up in those.
  size_t leading_word(const std::vector<std::string>& stems, bool prefix) {
    if (prefix || stems.size() == 1)
      return stems.size() - 1;
    size_t rarest = 0;
    int64_t fewest = rare_enough;
    for (size_t i = 0; i < stems.size() && fewest > 0; ++i)
      if (const int64_t count = count_word(stems[i], fewest); count < fewest)
        std::tie(rarest, fewest) = std::pair{i, count};
    return rarest;
  }

  static occurrence occurrence_in(const storage::cursor& row, size_t offset) {
    budget::check_time();
    return {row.integer(0), row.integer(1), starts_from(row.bytes(2), offset)};
  }

  /// OFFSET makes it one probe of the index for each node, however common the word.
  storage::rows look_up(const std::string& stem, std::span<const int64_t> nodes) {
    return db_.query(R"(
      SELECT node, length, places FROM unnest($2::BIGINT[]) AS wanted, LATERAL (
        SELECT * FROM node_words WHERE word = $1 AND node = wanted OFFSET 0) AS one)",
                     {storage::blob{stem}, sql_array(nodes)});
  }

  /// Keeps of `found` the places that have `stem` as their word number `offset`.
  void confirm(std::map<int64_t, occurrence>& found, const std::string& stem, size_t offset) {
    std::vector<int64_t> nodes;
    nodes.reserve(found.size());
    for (const auto& entry : found)
      nodes.push_back(entry.first);
    std::map<int64_t, occurrence> kept;
    for (auto row = look_up(stem, nodes); row->next();) {
      occurrence both = occurrence_in(*row, offset);
      const auto& known = found.at(both.node).places;
      std::erase_if(both.places, [&](word_place place) {
        return !std::binary_search(known.begin(), known.end(), place);
      });
      if (!both.places.empty())
        kept[both.node] = both;
    }
    found = std::move(kept);
  }

  /// Calls `visit` for each node that has `term`, until it returns false.
  void find(const search_term& term, const std::function<bool(const occurrence&)>& visit) {
    const auto stems = stems_of(term);
    if (stems.empty())
      return;
    const size_t leader = leading_word(stems, term.prefix);
    const auto rows =
        db_.query(term.prefix ? "SELECT node, min(length), string_agg(places, '') FROM node_words"
                                " WHERE word >= $1 AND word < $2 GROUP BY node"
                              : "SELECT node, length, places FROM node_words WHERE word = $1",
                  {storage::blob{stems[leader]}, storage::blob{stems[leader] + '\xff'}});
    for (bool more = true; more;) {
      std::map<int64_t, occurrence> found;
      while (found.size() < nodes_per_probe && (more = rows->next()))
        found.emplace(rows->integer(0), occurrence_in(*rows, leader));
      for (size_t i = 0; i < stems.size() && !found.empty(); ++i)
        if (i != leader)
          confirm(found, stems[i], i);
      for (const auto& entry : found)
        if (!visit(entry.second))
          return;
    }
  }

  /// BM25 is this times `rarity`, with the constants that FTS5 has.
  double frequency(const occurrence& found) const {
    constexpr double k1 = 1.2;
    constexpr double b = 0.75;
    double count = 0;
    for (const word_place place : found.places)
      count += word_weights.at(place >> position_bits);
    const double length = static_cast<double>(found.length) / average_length_;
    return count * (k1 + 1) / (count + k1 * (1 - b + b * length));
  }

  scores with_rarity(scores found, size_t holders) const {
    const auto having = static_cast<double>(holders);
    const double rarity = std::log((nodes_ - having + 0.5) / (having + 0.5));
    for (auto& entry : found)
      entry.second *= rarity > 0 ? rarity : 1e-6;
    return found;
  }

  scores score_all(const search_term& term) {
    scores found;
    find(term, [&](const occurrence& one) {
      budget::check_room(found.size() * bytes_per_match);
      found[one.node] = frequency(one);
      return true;
    });
    const size_t holders = found.size();
    return with_rarity(std::move(found), holders);
  }

  /// Has at least the nodes of `wanted` that have `term`, and spares reading a common word's all.
  scores score_among(const search_term& term, const scores& wanted) {
    if (wanted.empty())
      return {};
    const auto stems = stems_of(term);
    if (stems.size() != 1 || term.prefix || std::cmp_greater(wanted.size(), 2 * rare_enough))
      return score_all(term);
    std::vector<int64_t> nodes;
    nodes.reserve(wanted.size());
    for (const auto& entry : wanted)
      nodes.push_back(entry.first);
    scores found;
    for (auto row = look_up(stems[0], nodes); row->next();)
      found[row->integer(0)] = frequency(occurrence_in(*row, 0));
    return found.empty() ? found : with_rarity(found, count_word(stems[0], INT64_MAX));
  }

  static std::vector<search_hit> highest(const scores& all, size_t count) {
    std::vector<search_hit> hits;
    hits.reserve(all.size());
    for (const auto& [node, score] : all)
      hits.push_back({node_key{node}, score});
    const auto end = hits.begin() + static_cast<ptrdiff_t>(std::min(count, hits.size()));
    std::partial_sort(hits.begin(), end, hits.end(), [](const auto& a, const auto& b) {
      return std::tie(b.score, a.node) < std::tie(a.score, b.node);
    });
    hits.erase(end, hits.end());
    return hits;
  }

  storage::connection& db_;
  word_rows removed_;
  word_rows added_;
  int64_t more_nodes_ = 0;
  int64_t more_words_ = 0;
  double nodes_ = 0;
  double average_length_ = 0;
};

} // namespace

const std::string_view shared_word_tables = R"(
CREATE TABLE node_words (word BYTEA NOT NULL, node BIGINT NOT NULL, length BIGINT NOT NULL,
                         places BYTEA NOT NULL, PRIMARY KEY (word, node));
CREATE TABLE word_totals (nodes BIGINT NOT NULL, words BIGINT NOT NULL);
INSERT INTO word_totals VALUES (0, 0);
)";

std::unique_ptr<word_store> shared_words(storage::connection& db) {
  return std::make_unique<posting_table>(db);
}

} // namespace graph_os::graph
