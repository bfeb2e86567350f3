#include "actors/graph/transfer/loader.hpp"

#include "actors/graph/model/json_text.hpp"

namespace graph_os::graph {
namespace {

constexpr size_t max_remembered_ids = 1 << 20;

} // namespace

void loader::start_file(std::string name) {
  here_ = {files_.size(), 0};
  files_.push_back(std::move(name));
  first_new_node_ = node_key{INT64_MAX};
  first_new_edge_ = INT64_MAX;
  updated_edges_.clear();
}

std::string loader::spelled(place where) const {
  const std::string& file = files_[where.first];
  return fmt::format("{}{}{}", file, file.empty() ? "" : ": ", position_(where.second));
}

void loader::check_agreement(node_key key, const node& given, const value& stored) {
  const map& properties = given.properties.as_map();
  std::set<std::string_view> mentioned;
  for (auto [earlier, last] = mentions_.equal_range(key); earlier != last; ++earlier) {
    for (const std::string& name : *earlier->second.keys) {
      mentioned.insert(name);
      const auto again = properties.find(name);
      if (again != properties.end() && equals(again->second, stored[name]) != true &&
          to_json(again->second) != to_json(stored[name]))
        invalid(
            "the id {} already has another {} ({}). Ids are unique across labels and files: give "
            "different things different ids, or import the later row by itself to overwrite",
            quote(given.id), quote(name), spelled(earlier->second.where));
    }
  }
  key_list fresh;
  for (const auto& [name, item] : properties)
    if (!mentioned.contains(name))
      fresh.push_back(name);
  if (!fresh.empty())
    mentions_.emplace(key, first_mention{here_, &*key_lists_.insert(std::move(fresh)).first});
}

void loader::at_row(size_t row, const std::function<void()>& work) {
  here_.second = row;
  try {
    work();
  } catch (const problem& cause) {
    refuse(cause.kind, cause.detail, "{}: {}", position_(row), cause.what());
  }
}

std::optional<node_key> loader::look_up(const std::string& id) {
  if (const auto known = keys_.find(id); known != keys_.end())
    return known->second;
  if (keys_.size() >= max_remembered_ids)
    keys_.clear();
  const auto key = graph_.find(id);
  if (key)
    keys_.emplace(id, *key);
  return key;
}

node_key loader::add(const node& fresh) {
  const node_key key = graph_.add(fresh);
  first_new_node_ = std::min(first_new_node_, key);
  keys_.emplace(fresh.id, key);
  return key;
}

void loader::put(const node& given) {
  const auto key = look_up(given.id);
  const auto before = key ? graph_.read(*key) : std::make_shared<const node>();
  node after{given.id, {}, merged(before->properties, given.properties.as_map())};
  for (const auto* labels : {&given.labels, &before->labels})
    for (const std::string& label : *labels)
      if (after.labels.size() <= max_labels && !after.has_label(label))
        after.labels.push_back(label);
  if (key)
    graph_.update(*key, std::move(after.labels), after.properties);
  const node_key target = key ? *key : add(after);
  if (repeated_ == repeats::add)
    check_agreement(target, given, before->properties);
  awaited_.erase(given.id);
}

node_key loader::end_of_edge(const std::string& id, bool invent) {
  if (const auto key = look_up(id))
    return *key;
  if (!invent)
    awaited_.emplace(id, here_);
  return add({id});
}

/// With `repeats::add`, the nth row for some ends and type stands for the nth such relationship.
/// So parallel relationships survive an export, and importing a file twice changes nothing.
std::optional<edge> loader::counterpart(node_key source, const std::string& type, node_key target) {
  const bool parallel = repeated_ == repeats::add;
  if (parallel && std::max(source, target) >= first_new_node_)
    return std::nullopt;
  std::optional<edge> found;
  graph_.expand(source, {direction::outgoing, {&type, 1}, target}, [&](const edge& candidate) {
    if (candidate.key >= first_new_edge_ && parallel)
      return false;
    if (!parallel || updated_edges_.insert(candidate.key).second)
      found = candidate;
    return !found;
  });
  return found;
}

void loader::put(const edge_record& given, bool invent_ends) {
  const node_key source = end_of_edge(given.source, invent_ends);
  const node_key target = end_of_edge(given.target, invent_ends);
  const map& updates = given.properties.as_map();
  if (const auto known = counterpart(source, given.type, target)) {
    graph_.update(*known, merged(graph_.properties_of(*known), updates));
    return;
  }
  const edge added = graph_.add(source, given.type, target, merged(value(map{}), updates));
  first_new_edge_ = std::min(first_new_edge_, added.key);
}

void loader::finish() const {
  const auto first = std::min_element(awaited_.begin(), awaited_.end(),
                                      [](auto& a, auto& b) { return a.second < b.second; });
  if (first != awaited_.end())
    refuse(fault::entity_not_found, "NoSuchNode", "{}: no node has the id {}",
           spelled(first->second), quote(first->first));
}

} // namespace graph_os::graph
