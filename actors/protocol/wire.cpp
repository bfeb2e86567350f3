#include "actors/protocol/wire.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include "actors/protocol/tokens.hpp"

namespace graph_os::wire {
namespace {

bool is_blank(char c) {
  return static_cast<unsigned char>(c) <= ' ';
}

const char* skip_filler(const char* at, const char* end) {
  while (at < end && (is_blank(*at) || *at == ',' || *at == ':'))
    ++at;
  return at;
}

/// Steps through the keys and values directly within an object or array.
class cursor {
public:
  explicit cursor(std::string_view container)
      : at_{container.data() + 1}, end_{container.data() + container.size()} {}

  std::string_view next() {
    const auto* start = skip_filler(at_, end_);
    if (start == end_ || *start == '}' || *start == ']')
      return {};
    at_ = value_end(start, end_);
    return {start, at_};
  }

private:
  const char* at_;
  const char* end_;
};

/// Whether a string, with its quotes, stands for `text`. Every lookup runs this on every key.
inline bool spells(std::string_view quoted, std::string_view text) {
  if (quoted.size() < text.size() + 2)
    return false;
  std::string_view inner{quoted.data() + 1, quoted.size() - 2};
  if (!text.empty() && inner.front() != text.front() && inner.front() != '\\')
    return false;
  return !inner.contains('\\') ? inner == text : to_string(quoted) == text;
}

void append_canonical(std::string& out, std::string_view value) {
  if (is_string(value))
    return append_quoted(out, to_string(value));
  if (!is_object(value) && !is_array(value)) {
    out += value;
    return;
  }
  std::vector<std::pair<std::string, std::string_view>> items;
  for (auto [key, inner] : object{value})
    items.emplace_back(quote(to_string(key)) + ':', inner);
  std::sort(items.begin(), items.end());
  for (auto inner : elements(value))
    items.emplace_back("", inner);
  out += value.front();
  for (const auto& item : items) {
    out.append(&item == items.data() ? "" : ",").append(item.first);
    append_canonical(out, item.second);
  }
  out += value.back();
}

} // namespace

const char* value_end(const char* at, const char* end) {
  if (*at == '"')
    return string_end(at, end);
  if (*at != '{' && *at != '[')
    return std::find_if(at + 1, end,
                        [](char c) { return is_blank(c) || c == ',' || c == '}' || c == ']'; });
  for (size_t depth = 0; at < end;) {
    if (*at == '"') {
      at = string_end(at, end);
      continue;
    }
    auto c = *at++;
    if (c == '{' || c == '[')
      ++depth;
    else if ((c == '}' || c == ']') && --depth == 0)
      break;
  }
  return at;
}

payload::payload(std::string text)
    : buffer_{std::make_shared<const std::string>(std::move(text))}, text_{*buffer_} {}

payload payload::part(std::string_view inner) const {
  auto result = *this;
  result.text_ = inner;
  return result;
}

bool equals(std::string_view value, std::string_view text) {
  return is_string(value) && spells(value, text);
}

std::optional<int64_t> to_integer(std::string_view value) {
  int64_t number = 0;
  auto [end, failure] = std::from_chars(value.begin(), value.end(), number);
  if (failure != std::errc{} || end != value.end())
    return std::nullopt;
  return number;
}

std::vector<std::string_view> elements(std::string_view value) {
  std::vector<std::string_view> items;
  if (!is_array(value))
    return items;
  cursor inside{value};
  for (auto item = inside.next(); !item.empty(); item = inside.next())
    items.push_back(item);
  return items;
}

object::object(std::string_view value) {
  if (!is_object(value))
    return;
  members_.reserve(6);
  cursor inside{value};
  for (auto key = inside.next(); !key.empty(); key = inside.next())
    members_.push_back({key, inside.next()});
}

std::string_view object::operator[](std::string_view name) const {
  for (auto one = members_.rbegin(); one != members_.rend(); ++one)
    if (is_string(one->key) && spells(one->key, name))
      return one->value;
  return {};
}

std::string canonical(std::string_view value) {
  std::string out;
  append_canonical(out, value);
  return out;
}

std::string quote(std::string_view text) {
  std::string out;
  out.reserve(text.size() + 2);
  append_quoted(out, text);
  return out;
}

writer::writer(size_t expected_size) {
  out_.reserve(expected_size);
  out_ += '{';
}

void writer::start_member(std::string_view key) {
  if (!empty())
    out_ += ',';
  ((out_ += '"') += key) += "\":";
}

writer& writer::raw(std::string_view key, std::string_view value) {
  if (!value.empty()) {
    start_member(key);
    out_ += value;
  }
  return *this;
}

writer& writer::text(std::string_view key, std::string_view value) {
  start_member(key);
  append_quoted(out_, value);
  return *this;
}

writer& writer::number(std::string_view key, int64_t value) {
  return raw(key, std::to_string(value));
}

writer& writer::flag(std::string_view key, bool value) {
  return raw(key, value ? "true" : "false");
}

writer& writer::add(const member& existing) {
  return raw(existing.key.substr(1, existing.key.size() - 2), existing.value);
}

writer& writer::add_all(const object& from, std::initializer_list<std::string_view> except) {
  for (const auto& one : from)
    if (std::none_of(except.begin(), except.end(),
                     [&](auto name) { return equals(one.key, name); }))
      add(one);
  return *this;
}

std::string writer::finish() {
  out_ += '}';
  return std::move(out_);
}

std::string with_member(const object& from, std::string_view key, std::string_view value) {
  writer out;
  for (const auto& one : from) {
    if (equals(one.key, key))
      out.raw(key, std::exchange(value, {}));
    else
      out.add(one);
  }
  return out.raw(key, value).finish();
}

} // namespace graph_os::wire
