#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "actors/graph/model/problem.hpp"

namespace graph_os::graph {

/// The store's own number for a node. Users see the node's string id instead.
enum class node_key : int64_t {};

/// What never changes about a relationship. Its properties are read when needed.
struct edge {
  int64_t key;
  node_key source;
  node_key target;
  std::string type;

  node_key other_end(node_key from) const { return from == source ? target : source; }
};

class value;
using list = std::vector<value>;
using map = std::map<std::string, value, std::less<>>;

/// In the order in which Cypher sorts values of different kinds.
enum class kind : uint8_t { map, node, edge, list, path, string, boolean, integer, real, null };

std::string_view to_string(kind type);

/// An immutable Cypher value, cheap to copy. Each `as_` throws a type error on another kind.
class value {
public:
  /// Code that walks a value may recurse, because none nests deeper than this.
  static constexpr int max_depth = 128;

  value() = default;
  template <std::same_as<bool> T>
  value(T truth) : kind_{kind::boolean}, integer_{truth} {}
  value(int64_t number) : kind_{kind::integer}, integer_{number} {}
  value(size_t count) : value{static_cast<int64_t>(count)} {}
  value(double number) : kind_{kind::real}, real_{number} {}
  value(node_key node) : kind_{kind::node}, integer_{static_cast<int64_t>(node)} {}
  value(std::string text);
  value(std::string_view text) : value{std::string{text}} {}
  value(const char* text) : value{std::string{text}} {}
  value(edge relationship);
  explicit value(list items);
  explicit value(map entries);

  /// `steps` alternates nodes and relationships, and starts and ends with a node.
  static value path(list steps);

  kind type() const { return kind_; }
  bool is(kind wanted) const { return kind_ == wanted; }
  bool is_null() const { return kind_ == kind::null; }
  bool is_number() const { return kind_ == kind::integer || kind_ == kind::real; }
  bool is_true() const { return kind_ == kind::boolean && integer_ != 0; }

  bool as_boolean() const;
  int64_t as_integer() const;
  double as_number() const;
  node_key as_node() const;
  const std::string& as_string() const;
  const edge& as_edge() const;
  const list& as_list() const;
  const list& as_path() const;
  const map& as_map() const;

  /// The entry of a map; null when there is none.
  const value& operator[](std::string_view key) const;

  /// Roughly the bytes that this would take if none of its parts were shared.
  size_t weight() const;

  /// How many lists and maps nest in this, itself included.
  int depth() const;

private:
  struct payload;
  template <class T>
  struct holder;

  template <class T>
  void hold(T data, size_t own_bytes, size_t inner_weight = 0, int depth = 0);
  template <class T>
  const T& held(kind wanted) const;
  void expect(kind wanted) const;

  kind kind_ = kind::null;
  union {
    int64_t integer_ = 0;
    double real_;
  };
  std::shared_ptr<const payload> payload_;
};

/// Cypher's `=`, which is unknown where a null leaves the answer open.
std::optional<bool> equals(const value& a, const value& b);

/// What Cypher's `<` goes by: unknown for null and for different kinds, unordered for NaN.
std::optional<std::partial_ordering> compare(const value& a, const value& b);

/// The total order of ORDER BY, DISTINCT and grouping.
std::weak_ordering order(const value& a, const value& b);
std::weak_ordering order(const list& a, const list& b);

struct in_order {
  bool operator()(const value& a, const value& b) const { return order(a, b) < 0; }
};

/// The hash and the equality of a table in which what `order` does not tell apart is one key.
struct alike {
  size_t operator()(const value& one) const;
  size_t operator()(const list& items) const;
  bool operator()(const auto& a, const auto& b) const { return order(a, b) == 0; }
};

template <class T>
using distinct_set = std::unordered_set<T, alike, alike>;

/// A list of the strings.
value strings(const std::vector<std::string>& texts);

} // namespace graph_os::graph
