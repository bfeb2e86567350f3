#include "actors/graph/store/transaction.hpp"

#include "actors/graph/model/json_text.hpp"
#include "actors/storage/pipeline.hpp"

namespace graph_os::graph {
namespace {

/// Within what PostgreSQL can put in an index.
constexpr size_t max_name_bytes = 2048;
constexpr size_t max_property_bytes = 16 << 20;

/// Leaves room for the levels that results and exports put around properties.
constexpr int max_property_depth = 100;
constexpr int64_t remembered_ingests = 100'000;
constexpr size_t set_entry_bytes = 48;

void check_name(std::string_view what, std::string_view name) {
  if (name.empty() || name.size() > max_name_bytes ||
      name.find_first_of({"\0\r", 2}) != std::string_view::npos)
    invalid("{} must be 1 to {} bytes long and hold no NUL or CR, unlike {}", what, max_name_bytes,
            quote(name));
}

std::string stored_labels(const std::vector<std::string>& labels) {
  if (labels.size() > max_labels)
    refuse(fault::too_large, "LabelLimit", "a node takes at most {} labels", max_labels);
  for (const std::string& label : labels)
    check_name("a label", label);
  return to_json(strings(labels));
}

std::string stored_properties(const value& properties) {
  if (properties.depth() > max_property_depth)
    refuse(fault::too_large, "NestingLimit", "properties nest at most {} deep", max_property_depth);
  std::string text = to_json(properties);
  if (text.size() > max_property_bytes)
    refuse(fault::too_large, "PropertyLimit",
           "the properties of one node or relationship take at most {} MiB",
           max_property_bytes >> 20);
  return text;
}

size_t count_differences(const value& before, const value& after) {
  size_t count = 0;
  for (const auto& [key, item] : after.as_map())
    count += order(item, before[key]) != 0 || item.type() != before[key].type() ? 1 : 0;
  for (const auto& entry : before.as_map())
    count += after[entry.first].is_null() ? 1 : 0;
  return count;
}

std::vector<std::string> sorted_labels(const node* source) {
  std::vector<std::string> labels = source != nullptr ? source->labels : std::vector<std::string>{};
  std::sort(labels.begin(), labels.end());
  return labels;
}

/// Calls `each` for what the sorted `a` has and the sorted `b` lacks.
template <class F>
void for_each_missing(const std::vector<std::string>& a, const std::vector<std::string>& b,
                      F each) {
  for (const std::string& item : a)
    if (!std::binary_search(b.begin(), b.end(), item))
      each(item);
}

} // namespace

transaction::transaction(storage::connection& db, storage::access mode)
    : db_{db}, mode_{mode}, sql_{db, mode}, text_{db} {
  db_.interrupt_when(budget::out_of_time);
}

transaction::~transaction() {
  db_.interrupt_when({});
}

void transaction::commit() {
  for (const node_key key : removed_nodes_)
    if (!expand(key, {}, [](const edge&) { return false; }))
      refuse(fault::constraint, "DeleteConnectedNode",
             "a deleted node still has relationships: delete them too, or use DETACH DELETE");
  text_.flush();
  // An interrupt from here on could report as failed a commit that took effect.
  db_.interrupt_when({});
  sql_.commit();
}

void transaction::check_writable() const {
  budget::check_time();
  if (!can_write())
    refuse(fault::semantic, "ReadOnly", "this transaction cannot write");
}

/// Writers take turns, so counting on from the largest key is safe on any engine.
int64_t transaction::next_key(int64_t& last, std::string_view largest_sql) {
  if (last == 0) {
    auto found = db_.query(largest_sql);
    found->next();
    last = found->integer(0);
  }
  return ++last;
}

void transaction::reindex(node_key key, const node* before, const node* after) {
  const auto row = static_cast<int64_t>(key);
  const auto old_labels = sorted_labels(before);
  const auto new_labels = sorted_labels(after);
  for_each_missing(old_labels, new_labels, [&](const std::string& label) {
    storage::send(db_, "DELETE FROM node_labels WHERE label = $1 AND node = $2", {label, row});
    changed_.labels_removed += after != nullptr ? 1 : 0;
  });
  for_each_missing(new_labels, old_labels, [&](const std::string& label) {
    storage::send(db_, "INSERT INTO node_labels VALUES ($1, $2)", {label, row});
    ++changed_.labels_added;
  });
  const auto old_entries = before != nullptr ? index_entries(*before) : std::vector<std::string>{};
  const auto new_entries = after != nullptr ? index_entries(*after) : std::vector<std::string>{};
  for_each_missing(old_entries, new_entries, [&](const std::string& entry) {
    storage::send(db_, "DELETE FROM node_values WHERE entry = $1 AND node = $2",
                  {storage::blob{entry}, row});
  });
  for_each_missing(new_entries, old_entries, [&](const std::string& entry) {
    storage::send(db_, "INSERT INTO node_values VALUES ($1, $2)", {storage::blob{entry}, row});
  });
  text_.update(key, before, after);
}

node_key transaction::add(const node& fresh) {
  check_writable();
  check_name("a node's id", fresh.id);
  const int64_t key = next_key(last_node_, "SELECT max(key) FROM nodes");
  if (db_.execute(
          "INSERT INTO nodes VALUES ($1, $2, $3, $4) ON CONFLICT (id) DO NOTHING",
          {key, fresh.id, stored_labels(fresh.labels), stored_properties(fresh.properties)}) == 0)
    refuse(fault::constraint, "DuplicateId",
           "a node with the id {} exists: ids are unique across labels, so MATCH or MERGE it by "
           "its id alone",
           quote(fresh.id));
  reindex(node_key{key}, nullptr, &fresh);
  ++changed_.nodes_created;
  changed_.properties_set += fresh.properties.as_map().size();
  return node_key{key};
}

void transaction::update(node_key key, std::vector<std::string> labels, value properties) {
  check_writable();
  const auto before = read(key);
  auto after = std::make_shared<node>(node{before->id, std::move(labels), std::move(properties)});
  storage::send(db_, "UPDATE nodes SET labels = $2, properties = $3 WHERE key = $1",
                {static_cast<int64_t>(key), stored_labels(after->labels),
                 stored_properties(after->properties)});
  reindex(key, before.get(), after.get());
  changed_.properties_set += count_differences(before->properties, after->properties);
  remember(key, std::move(after));
}

void transaction::remove(node_key key) {
  check_writable();
  if (removed(key))
    return;
  // Read the largest key while it is there, so that no new node takes a removed one's place.
  next_key(last_node_, "SELECT max(key) FROM nodes");
  reindex(key, read(key).get(), nullptr);
  storage::send(db_, "DELETE FROM nodes WHERE key = $1", {static_cast<int64_t>(key)});
  cache_.erase(key);
  removed_memory_.add(set_entry_bytes);
  removed_nodes_.insert(key);
  ++changed_.nodes_deleted;
}

void transaction::detach(node_key key, const edge_filter& which) {
  list attached;
  expand(key, which, [&](const edge& found) {
    attached.emplace_back(found);
    return true;
  });
  for (const value& relationship : attached)
    remove(relationship.as_edge());
}

edge transaction::add(node_key source, std::string type, node_key target, const value& properties) {
  check_writable();
  check_name("a relationship type", type);
  if (removed(source) || removed(target))
    refuse(fault::entity_not_found, "DeletedEntityAccess",
           "a relationship cannot be attached to a deleted node");
  const int64_t key = next_key(last_edge_, "SELECT max(key) FROM edges");
  storage::send(db_, "INSERT INTO edges VALUES ($1, $2, $3, $4, $5)",
                {key, static_cast<int64_t>(source), static_cast<int64_t>(target), type,
                 stored_properties(properties)});
  ++changed_.relationships_created;
  changed_.properties_set += properties.as_map().size();
  return {key, source, target, std::move(type)};
}

void transaction::update(const edge& relationship, const value& properties) {
  check_writable();
  changed_.properties_set += count_differences(properties_of(relationship), properties);
  edge_cache_.erase(relationship.key);
  storage::send(db_, "UPDATE edges SET properties = $2 WHERE key = $1",
                {relationship.key, stored_properties(properties)});
}

void transaction::remove(const edge& relationship) {
  check_writable();
  if (!removed_edges_.insert(relationship.key).second)
    return;
  removed_memory_.add(set_entry_bytes);
  edge_cache_.erase(relationship.key);
  next_key(last_edge_, "SELECT max(key) FROM edges");
  storage::send(db_, "DELETE FROM edges WHERE key = $1", {relationship.key});
  ++changed_.relationships_deleted;
}

std::string transaction::once(std::string_view name, std::string_view digest,
                              const std::function<std::string()>& work) {
  check_writable();
  check_name("an idempotency key", name);
  if (auto found = db_.query("SELECT digest, answer FROM ingests WHERE name = $1", {name});
      found->next()) {
    if (found->text(0) != digest)
      invalid("the idempotency key {} was used for other data: choose a new one", quote(name));
    return std::string{found->text(1)};
  }
  std::string answer = work();
  int64_t last = 0;
  const int64_t key = next_key(last, "SELECT max(key) FROM ingests");
  storage::send(db_, "INSERT INTO ingests VALUES ($1, $2, $3, $4)", {key, name, digest, answer});
  storage::send(db_, "DELETE FROM ingests WHERE key <= $1", {key - remembered_ingests});
  return answer;
}

} // namespace graph_os::graph
