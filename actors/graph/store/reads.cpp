#include <array>

#include "actors/graph/model/json_text.hpp"
#include "actors/graph/store/transaction.hpp"

namespace graph_os::graph {
namespace {

constexpr size_t max_cache_bytes = 2 << 20;

/// In the order of `node_range::by`.
constexpr std::array<std::string_view, 6> range_sql{
    "SELECT key FROM nodes ORDER BY key",
    "SELECT node FROM node_labels WHERE label = $1",
    "SELECT key FROM nodes WHERE id = $1",
    "SELECT node FROM node_values WHERE entry BETWEEN $1 AND $2",
    "SELECT source FROM edges WHERE type = $1",
    "SELECT target FROM edges WHERE type = $1",
};

/// By outgoing or not, then typed or not, then with a known other end or not.
constexpr std::array<std::string_view, 8> expand_sql{
    "SELECT key, source, target, type FROM edges WHERE target = $1",
    "SELECT key, source, target, type FROM edges WHERE target = $1 AND source = $3",
    "SELECT key, source, target, type FROM edges WHERE target = $1 AND type = $2",
    "SELECT key, source, target, type FROM edges WHERE target = $1 AND type = $2 AND source = $3",
    "SELECT key, source, target, type FROM edges WHERE source = $1",
    "SELECT key, source, target, type FROM edges WHERE source = $1 AND target = $3",
    "SELECT key, source, target, type FROM edges WHERE source = $1 AND type = $2",
    "SELECT key, source, target, type FROM edges WHERE source = $1 AND type = $2 AND target = $3",
};

storage::rows query_range(storage::connection& db, const node_range& range) {
  const std::string_view sql = range_sql.at(static_cast<size_t>(range.index));
  if (range.index == node_range::by::entry)
    return db.query(sql, {storage::blob{range.low}, storage::blob{range.high}});
  return db.query(sql, {range.low});
}

bool visit_edges(const storage::rows& found, bool with_loops, const visitor<edge>& visit) {
  while (found->next()) {
    budget::check_time();
    const edge next{found->integer(0), node_key{found->integer(1)}, node_key{found->integer(2)},
                    std::string{found->text(3)}};
    if ((with_loops || next.source != next.target) && !visit(next))
      return false;
  }
  return true;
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

std::shared_ptr<const node> transaction::read(node_key key) {
  if (const auto cached = cache_.find(key); cached != cache_.end())
    return cached->second;
  budget::check_time();
  auto found = db_.query("SELECT id, labels, properties FROM nodes WHERE key = $1",
                         {static_cast<int64_t>(key)});
  if (!found->next())
    refuse_deleted("node");
  auto loaded =
      std::make_shared<node>(node{std::string{found->text(0)}, {}, parse_json(found->text(2))});
  const value labels = parse_json(found->text(1));
  for (const value& label : labels.as_list())
    loaded->labels.push_back(label.as_string());
  remember(key, loaded);
  return loaded;
}

value transaction::properties_of(const edge& relationship) {
  auto found = db_.query("SELECT properties FROM edges WHERE key = $1", {relationship.key});
  if (!found->next())
    refuse_deleted("relationship");
  return parse_json(found->text(0));
}

bool transaction::scan(const node_range& range, const visitor<node_key>& visit) {
  for (auto found = query_range(db_, range); found->next();) {
    budget::check_time();
    if (!visit(node_key{found->integer(0)}))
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
  const auto found = db_.query(expand_sql.at(variant),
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
  return read_counts(db_.query("SELECT label, count(*) FROM node_labels GROUP BY label"));
}

std::vector<std::pair<std::string, int64_t>> transaction::type_counts() {
  return read_counts(db_.query("SELECT type, count(*) FROM edges GROUP BY type"));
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
