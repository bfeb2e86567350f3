#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/base/error.hpp"

/// Reads and writes JSON as text, so that what passes through keeps its number spelling, key order
/// and escapes. A value is a view of its text; an empty view is a value that is not there.
namespace graph_os::wire {

inline constexpr size_t max_depth = 128;

/// JSON text that keeps the buffer it lies in alive. Copies share that buffer.
class payload {
public:
  payload() = default;
  explicit payload(std::string text);

  std::string_view text() const { return text_; }
  size_t size() const { return text_.size(); }
  bool empty() const { return text_.empty(); }

  /// `inner`, which lies within this text, as a payload.
  payload part(std::string_view inner) const;

private:
  std::shared_ptr<const std::string> buffer_;
  std::string_view text_;
};

/// Why a text is not accepted.
struct fault {
  /// False for JSON that is well-formed but nested too deeply or has a key twice.
  bool syntax;
  std::string message;
};

enum class duplicate_keys { refuse, allow };

/// Checks all of `text`, and turns line breaks between tokens into spaces, so that any part of it
/// fits in one line on a pipe or in an event stream. Big numbers and lone surrogates pass.
/// A buffer with `check_padding` spare capacity is not copied.
std::optional<fault> check(std::string& text, duplicate_keys duplicates);

inline constexpr size_t check_padding = 64;

/// Parses any JSON value. Lone surrogates become U+FFFD.
expected<nlohmann::json> to_json(std::string_view text);

// What follows expects checked text. On other text it gives nonsense, but stays within bounds.

inline bool is_object(std::string_view value) {
  return value.starts_with('{');
}

inline bool is_array(std::string_view value) {
  return value.starts_with('[');
}

inline bool is_string(std::string_view value) {
  return value.starts_with('"');
}

/// The text of a string, with lone surrogates as U+FFFD; "" for any other value.
std::string to_string(std::string_view value);

/// Whether `value` is the string `text`.
bool equals(std::string_view value, std::string_view text);

std::optional<int64_t> to_integer(std::string_view value);

/// The elements of an array; none for any other value.
std::vector<std::string_view> elements(std::string_view value);

struct member {
  /// With its quotes.
  std::string_view key;
  std::string_view value;
};

/// The members of an object; none for any other value.
class object {
public:
  object() = default;
  explicit object(std::string_view value);

  /// The value of the last member called `name`.
  std::string_view operator[](std::string_view name) const;

  auto begin() const { return members_.begin(); }
  auto end() const { return members_.end(); }
  size_t size() const { return members_.size(); }

private:
  std::vector<member> members_;
};

/// One spelling for all texts of a value: keys sorted, no spaces, plain escapes, numbers as
/// written.
std::string canonical(std::string_view value);

/// Appends `text`, which must be UTF-8, as a JSON string.
void append_quoted(std::string& out, std::string_view text);

std::string quote(std::string_view text);

/// Builds an object. Keys are written as given, so they must need no escape.
class writer {
public:
  explicit writer(size_t expected_size = 128);

  /// Adds JSON text; an empty `value` adds nothing.
  writer& raw(std::string_view key, std::string_view value);
  writer& text(std::string_view key, std::string_view value);
  writer& number(std::string_view key, int64_t value);
  writer& flag(std::string_view key, bool value);
  writer& add(const member& existing);

  /// Adds the members of `from`, but for those named in `except`.
  writer& add_all(const object& from, std::initializer_list<std::string_view> except = {});

  bool empty() const { return out_.size() == 1; }

  /// The object's text. The writer is spent.
  std::string finish();

private:
  void start_member(std::string_view key);

  std::string out_;
};

/// `from` with the member `key` set to `value` in its place or at the end; removed if `value` is
/// empty.
std::string with_member(const object& from, std::string_view key, std::string_view value);

/// An array of the JSON texts in `items`.
template <class Range>
std::string array_of(const Range& items) {
  std::string out = "[";
  for (const auto& item : items)
    out.append(out.size() > 1 ? "," : "").append(item);
  out += ']';
  return out;
}

} // namespace graph_os::wire
