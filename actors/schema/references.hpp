#pragma once

#include <deque>
#include <map>
#include <string>

#include "config/base/error.hpp"
#include "config/base/json.hpp"

namespace graph_os::validation {

/// A subschema, and the number of the resource that it lies in.
struct location {
  const json* schema = nullptr;
  uint16_t resource = 0;
};

/// The root of a schema, or a part of it with an `$id` of its own.
struct resource {
  std::string uri;
  const json* root = nullptr;

  /// Whether it is written in draft 7 or an earlier one.
  bool old_draft = false;
  std::map<std::string, const json*, std::less<>> anchors;
  std::map<std::string, const json*, std::less<>> dynamic_anchors;
};

/// Finds what `$ref` points at. It never fetches: of other documents it knows the meta-schema
/// alone.
class references {
public:
  /// Records the ids and anchors of `document`, which must outlive this.
  expected<location> add(const json& document);

  expected<location> resolve(std::string_view reference, uint16_t from);

  /// Where `schema` is, given that its parent lies in the resource `outer`.
  location locate(const json& schema, uint16_t outer) const;

  const std::deque<resource>& resources() const { return resources_; }

private:
  expected<uint16_t> open(const json& root, std::string uri, bool old_draft);
  expected<void> scan(const json& schema, uint16_t within);
  std::optional<location> follow(std::string_view pointer, location from) const;

  std::deque<resource> resources_;
  std::map<const json*, uint16_t> by_root_;
  std::map<std::string, uint16_t, std::less<>> by_uri_;
};

} // namespace graph_os::validation
