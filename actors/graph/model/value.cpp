#include "actors/graph/model/value.hpp"

#include <algorithm>
#include <array>

#include "actors/graph/model/budget.hpp"

namespace graph_os::graph {

struct value::payload {
  size_t weight = 0;
  int depth = 0;
  charge memory;
};

template <class T>
struct value::holder : payload {
  explicit holder(T contents) : data{std::move(contents)} {}
  T data;
};

std::string_view to_string(kind type) {
  static constexpr std::array<std::string_view, 10> names{
      "a map",    "a node",    "a relationship", "a list",  "a path",
      "a string", "a boolean", "an integer",     "a float", "null"};
  return names.at(static_cast<size_t>(type));
}

template <class T>
void value::hold(T data, size_t own_bytes, size_t inner_weight, int depth) {
  if (depth > max_depth)
    refuse(fault::too_large, "NestingLimit", "a value nests more than {} deep", max_depth);
  constexpr size_t allocation_overhead = 48;
  own_bytes += sizeof(holder<T>) + allocation_overhead;
  // A list that holds another twice, and so on, is small in memory but endless to compare or print.
  budget::check_size(own_bytes + inner_weight);
  auto made = std::make_shared<holder<T>>(std::move(data));
  made->memory.add(own_bytes);
  made->weight = own_bytes + inner_weight;
  made->depth = depth;
  payload_ = std::move(made);
}

value::value(std::string text) : kind_{kind::string} {
  const size_t bytes = text.size();
  hold(std::move(text), bytes);
}

value::value(edge relationship) : kind_{kind::edge} {
  const size_t bytes = relationship.type.size();
  hold(std::move(relationship), bytes);
}

value::value(list items) : kind_{kind::list} {
  size_t inner = 0;
  int deepest = 0;
  for (const value& item : items) {
    inner += item.weight();
    deepest = std::max(deepest, item.depth());
  }
  const size_t bytes = items.capacity() * sizeof(value);
  hold(std::move(items), bytes, inner, deepest + 1);
}

value::value(map entries) : kind_{kind::map} {
  constexpr size_t entry_bytes = sizeof(map::value_type) + 48;
  size_t bytes = 0;
  size_t inner = 0;
  int deepest = 0;
  for (const auto& [key, item] : entries) {
    bytes += entry_bytes + key.size();
    inner += item.weight();
    deepest = std::max(deepest, item.depth());
  }
  hold(std::move(entries), bytes, inner, deepest + 1);
}

value value::path(list steps) {
  value result(std::move(steps));
  result.kind_ = kind::path;
  return result;
}

void value::expect(kind wanted) const {
  if (kind_ != wanted)
    refuse(fault::type, "InvalidArgumentType", "expected {} but found {}", to_string(wanted),
           to_string(kind_));
}

template <class T>
const T& value::held(kind wanted) const {
  expect(wanted);
  return static_cast<const holder<T>&>(*payload_).data;
}

bool value::as_boolean() const {
  expect(kind::boolean);
  return integer_ != 0;
}

int64_t value::as_integer() const {
  expect(kind::integer);
  return integer_;
}

double value::as_number() const {
  if (!is_number())
    refuse(fault::type, "InvalidArgumentType", "expected a number but found {}", to_string(kind_));
  return kind_ == kind::real ? real_ : static_cast<double>(integer_);
}

node_key value::as_node() const {
  expect(kind::node);
  return node_key{integer_};
}

const std::string& value::as_string() const {
  return held<std::string>(kind::string);
}

const edge& value::as_edge() const {
  return held<edge>(kind::edge);
}

const list& value::as_list() const {
  return held<list>(kind::list);
}

const list& value::as_path() const {
  return held<list>(kind::path);
}

const map& value::as_map() const {
  return held<map>(kind::map);
}

const value& value::operator[](std::string_view key) const {
  static const value absent{};
  const map& entries = as_map();
  const auto found = entries.find(key);
  return found == entries.end() ? absent : found->second;
}

size_t value::weight() const {
  return payload_ ? payload_->weight : 0;
}

int value::depth() const {
  return payload_ ? payload_->depth : 0;
}

value strings(const std::vector<std::string>& texts) {
  return value(list(texts.begin(), texts.end()));
}

} // namespace graph_os::graph
