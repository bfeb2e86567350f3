#include "actors/graph/store/value_index.hpp"

#include <bit>

#include "config/base/crypto.hpp"

namespace graph_os::graph {
namespace {

constexpr size_t indexed_bytes = 64;
constexpr size_t digest_bytes = 8;

/// What all entries for this key and this kind of value start with.
std::string entry_head(std::string_view key, const value& item) {
  const char tag = item.is_number() ? 'n' : item.is(kind::string) ? 's' : 'o';
  return std::string{key.substr(0, indexed_bytes)}.append({'\0', tag});
}

/// The start of an entry, which never sorts against the order of the values.
std::string sortable(std::string_view key, const value& item) {
  std::string entry = entry_head(key, item);
  if (item.is_number()) {
    // Adding zero turns -0.0 into 0.0.
    auto bits = std::bit_cast<uint64_t>(item.as_number() + 0.0);
    constexpr uint64_t sign = uint64_t{1} << 63;
    bits = (bits & sign) != 0 ? ~bits : bits | sign;
    for (int shift = 56; shift >= 0; shift -= 8)
      entry += static_cast<char>(bits >> shift);
  } else if (item.is(kind::string)) {
    entry.append(item.as_string(), 0, indexed_bytes);
  } else if (item.is(kind::boolean)) {
    entry += item.as_boolean() ? '1' : '0';
  }
  return entry;
}

/// A digest keeps apart long strings that start alike, such as URLs.
std::string whole_entry(std::string_view key, const value& item) {
  std::string entry = sortable(key, item);
  if (item.is(kind::string) && item.as_string().size() > indexed_bytes)
    entry.append(sha256({item.as_string()}), 0, digest_bytes);
  return entry;
}

/// Sorts after every entry that starts with `start`.
std::string past(std::string start) {
  return start.append(digest_bytes + 1, '\xff');
}

} // namespace

std::vector<std::string> index_entries(const node& indexed) {
  std::vector<std::string> entries{whole_entry("id", indexed.property("id"))};
  for (const auto& [key, item] : indexed.properties.as_map())
    entries.push_back(whole_entry(key, item));
  std::sort(entries.begin(), entries.end());
  entries.erase(std::unique(entries.begin(), entries.end()), entries.end());
  return entries;
}

node_range equal_to(std::string_view key, const value& wanted) {
  const std::string entry = whole_entry(key, wanted);
  return {node_range::by::entry, entry, entry};
}

node_range at_least(std::string_view key, const value& bound) {
  return {node_range::by::entry, sortable(key, bound), past(entry_head(key, bound))};
}

node_range at_most(std::string_view key, const value& bound) {
  return {node_range::by::entry, entry_head(key, bound), past(sortable(key, bound))};
}

node_range starting_with(std::string_view key, const value& prefix) {
  return {node_range::by::entry, sortable(key, prefix), past(sortable(key, prefix))};
}

} // namespace graph_os::graph
