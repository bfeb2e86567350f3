#include <array>

#include "actors/graph/model/json_text.hpp"
#include "actors/graph/store/transaction.hpp"

namespace graph_os::graph {
namespace {

constexpr size_t max_cache_bytes = 32 << 20;

constexpr size_t rows_per_window = 128;
constexpr size_t max_cached_edges = 512;

/// A row with more is read only when it is needed.
constexpr int64_t max_read_ahead_bytes = 4096;

/// In the order of `node_range::by`. Rows come in the order of their index, on every engine.
constexpr std::array<std::string_view, 6> range_sql{
    "SELECT key FROM nodes ORDER BY key",
    "SELECT node FROM node_labels WHERE label = $1 ORDER BY node",
    "SELECT key FROM nodes WHERE id = $1",
    "SELECT node FROM node_values WHERE entry BETWEEN $1 AND $2 ORDER BY entry, node",
    "SELECT source FROM edges WHERE type = $1 ORDER BY key",
    "SELECT target FROM edges WHERE type = $1 ORDER BY key",
};

/// By outgoing or not, then typed or not, then with a known other end or not.
const std::string& expand_sql(size_t variant) {
  static const auto all = [] {
    std::array<std::string, 8> made;
    for (size_t i = 0; i < made.size(); ++i) {
      const std::string_view far = (i & 4) != 0 ? "target" : "source";
      made[i] = fmt::format(
          "SELECT key, source, target, type FROM edges WHERE {} = $1{}{} ORDER BY type{}, key",
          (i & 4) != 0 ? "source" : "target", (i & 2) != 0 ? " AND type = $2" : "",
          (i & 1) != 0 ? fmt::format(" AND {} = $3", far) : "",
          (i & 1) != 0 ? "" : fmt::format(", {}", far));
    }
    return made;
  }();
  return all.at(variant);
}

storage::rows query_range(storage::connection& db, const node_range& range) {
  const std::string_view sql = range_sql.at(static_cast<size_t>(range.index));
  if (range.index == node_range::by::entry)
    return db.query(sql, {storage::blob{range.low}, storage::blob{range.high}});
  return db.query(sql, {range.low});
}

std::vector<std::pair<std::string, int64_t>> read_counts(const storage::rows& found) {
  std::vector<std::pair<std::string, int64_t>> counts;
  while (found->next())
    counts.emplace_back(found->text(0), found->integer(1));
  return counts;
}

[[noreturn]] void refuse_deleted(std::string_view what) {
  refuse(fault::entity_not_found, "DeletedEntityAccess",
         "this query has deleted the {} that it goes on to use: read what you need before DELETE, "
         "in a WITH",
         what);
}

} // namespace

std::optional<node_key> transaction::find(std::string_view id) {
  auto found = query_range(db_, {node_range::by::id, std::string{id}});
  return found->next() ? std::optional{node_key{found->integer(0)}} : std::nullopt;
}

node_key transaction::require(std::string_view id) {
  if (const auto key = find(id))
    return *key;
  refuse(fault::entity_not_found, "NoSuchNode", "no node has the id {}", quote(id));
}

void transaction::remember(node_key key, std::shared_ptr<const node> contents) {
  cache_bytes_ += sizeof(node) + contents->id.size() + contents->properties.weight();
  if (cache_bytes_ > max_cache_bytes) {
    cache_.clear();
    cache_bytes_ = 0;
  }
  cache_.insert_or_assign(key, std::move(contents));
}

std::shared_ptr<const node> transaction::load(node_key key, const storage::cursor& row) {
  auto loaded = std::make_shared<node>(node{std::string{row.text(0)}, {}, parse_json(row.text(2))});
  const value labels = parse_json(row.text(1));
  for (const value& label : labels.as_list())
    loaded->labels.push_back(label.as_string());
  remember(key, loaded);
  return loaded;
}

std::shared_ptr<const node> transaction::read(node_key key) {
  if (const auto cached = cache_.find(key); cached != cache_.end())
    return cached->second;
  budget::check_time();
  const auto row = static_cast<int64_t>(key);
  const auto ahead = remote_ ? next_nodes_.starting_at(row) : std::span<const int64_t>{};
  auto found =
      ahead.empty()
          ? db_.query("SELECT id, labels, properties, key FROM nodes WHERE key = $1", {row})
          : db_.query(
                "SELECT id, labels, properties, key FROM nodes"
                " WHERE key = ANY (ARRAY(SELECT unnest($2::BIGINT[]))) AND"
                " (key = $1 OR octet_length(labels) + octet_length(properties) < $3)",
                {row, sql_array(ahead), max_read_ahead_bytes});
  std::shared_ptr<const node> wanted;
  while (found->next()) {
    const node_key one{found->integer(3)};
    if (one == key)
      wanted = load(one, *found);
    else if (!cache_.contains(one))
      load(one, *found);
  }
  if (!wanted)
    refuse_deleted("node");
  return wanted;
}

value transaction::properties_of(const edge& relationship) {
  if (remote_ && !edge_cache_.contains(relationship.key)) {
    if (edge_cache_.size() > max_cached_edges)
      edge_cache_.clear();
    if (const auto ahead = next_edges_.starting_at(relationship.key); !ahead.empty())
      for (auto found = db_.query("SELECT key, properties FROM edges"
                                  " WHERE key = ANY (ARRAY(SELECT unnest($1::BIGINT[])))"
                                  " AND octet_length(properties) < $2",
                                  {sql_array(ahead), max_read_ahead_bytes});
           found->next();)
        edge_cache_.emplace(found->integer(0), found->text(1));
  }
  if (const auto cached = edge_cache_.find(relationship.key); cached != edge_cache_.end())
    return parse_json(cached->second);
  auto found = db_.query("SELECT properties FROM edges WHERE key = $1", {relationship.key});
  if (!found->next())
    refuse_deleted("relationship");
  return parse_json(found->text(0));
}

bool transaction::scan(const node_range& range, const visitor<node_key>& visit) {
  const auto found = query_range(db_, range);
  read_ahead::window next{next_nodes_};
  for (bool more = true; more; next.keys.clear()) {
    while (next.keys.size() < (remote_ ? rows_per_window : 1) && (more = found->next()))
      next.keys.push_back(found->integer(0));
    for (const int64_t key : next.keys) {
      budget::check_time();
      if (!visit(node_key{key}))
        return false;
    }
  }
  return true;
}

bool transaction::visit_edges(const storage::rows& found, bool with_loops,
                              const visitor<edge>& visit) {
  const auto current = [&] {
    return edge{found->integer(0), node_key{found->integer(1)}, node_key{found->integer(2)},
                std::string{found->text(3)}};
  };
  const auto offer = [&](const edge& next) {
    budget::check_time();
    return (!with_loops && next.source == next.target) || visit(next);
  };
  if (!remote_) {
    while (found->next())
      if (!offer(current()))
        return false;
    return true;
  }
  read_ahead::window ends{next_nodes_};
  read_ahead::window links{next_edges_};
  for (bool more = true; more; ends.keys.clear(), links.keys.clear()) {
    std::vector<edge> batch;
    while (batch.size() < rows_per_window && (more = found->next())) {
      batch.push_back(current());
      links.keys.push_back(found->integer(0));
      ends.keys.insert(ends.keys.end(), {found->integer(1), found->integer(2)});
    }
    if (!std::all_of(batch.begin(), batch.end(), offer))
      return false;
  }
  return true;
}

int64_t transaction::estimate(const node_range& range, int64_t cap) {
  int64_t count = 0;
  scan(range, [&](node_key) { return ++count < cap; });
  return count;
}

bool transaction::expand_one_way(node_key from, bool outgoing, const std::string* type,
                                 const edge_filter& wanted, const visitor<edge>& visit) {
  const size_t variant =
      (outgoing ? 4 : 0) + (type != nullptr ? 2 : 0) + (wanted.other_end ? 1 : 0);
  const auto found = db_.query(expand_sql(variant),
                               {static_cast<int64_t>(from), type != nullptr ? *type : std::string{},
                                static_cast<int64_t>(wanted.other_end.value_or(from))});
  return visit_edges(found, outgoing || wanted.way != direction::both, visit);
}

bool transaction::expand(node_key from, const edge_filter& wanted, const visitor<edge>& visit) {
  budget::check_time();
  for (const bool outgoing : {true, false}) {
    if (wanted.way == (outgoing ? direction::incoming : direction::outgoing))
      continue;
    if (wanted.types.empty() && !expand_one_way(from, outgoing, nullptr, wanted, visit))
      return false;
    for (const std::string& type : wanted.types)
      if (!expand_one_way(from, outgoing, &type, wanted, visit))
        return false;
  }
  return true;
}

bool transaction::scan_edges(std::optional<std::string_view> type, const visitor<edge>& visit) {
  const auto* sql = type
                        ? "SELECT key, source, target, type FROM edges WHERE type = $1 ORDER BY key"
                        : "SELECT key, source, target, type FROM edges ORDER BY key";
  return visit_edges(db_.query(sql, {type}), true, visit);
}

std::vector<std::pair<std::string, int64_t>> transaction::label_counts() {
  return read_counts(
      db_.query("SELECT label, count(*) FROM node_labels GROUP BY label ORDER BY label"));
}

std::vector<std::pair<std::string, int64_t>> transaction::type_counts() {
  return read_counts(db_.query("SELECT type, count(*) FROM edges GROUP BY type ORDER BY type"));
}

int64_t transaction::node_count() {
  auto found = db_.query("SELECT count(*) FROM nodes");
  found->next();
  return found->integer(0);
}

std::vector<std::string> transaction::property_keys() {
  std::vector<std::string> keys;
  // Hops through the index from one key to the next, and reads one node for each.
  for (std::string after;;) {
    auto found =
        db_.query("SELECT entry, node FROM node_values WHERE entry >= $1 ORDER BY entry LIMIT 1",
                  {storage::blob{after}});
    if (!found->next())
      return keys;
    const std::string start{found->bytes(0).substr(0, found->bytes(0).find('\0'))};
    const auto holder = read(node_key{found->integer(1)});
    const map& properties = holder->properties.as_map();
    keys.push_back(start == "id" ? start : properties.lower_bound(start)->first);
    after = start + '\1';
  }
}

std::vector<search_hit> transaction::search(std::string_view text, size_t count) {
  text_.flush();
  return text_.search(text, count);
}

} // namespace graph_os::graph
