#include <simdjson.h>
#include <algorithm>
#include <charconv>
#include <forward_list>
#include <mutex>

#include "actors/protocol/density.hpp"
#include "actors/protocol/tokens.hpp"
#include "actors/protocol/wire.hpp"
#include "config/base/json.hpp"
#include "config/base/text.hpp"

namespace graph_os::wire {
namespace {

namespace lazy = simdjson::ondemand;

static_assert(check_padding >= simdjson::SIMDJSON_PADDING);

json scalar_to_json(std::string_view token) {
  if (is_string(token))
    return to_string(token);
  if (token == "null")
    return nullptr;
  if (token == "true" || token == "false")
    return token == "true";
  if (auto integer = to_integer(token))
    return *integer;
  uint64_t large = 0;
  if (auto [end, failure] = std::from_chars(token.begin(), token.end(), large);
      failure == std::errc{} && end == token.end())
    return large;
  return std::strtod(std::string{token}.c_str(), nullptr);
}

/// simdjson takes four bytes for each token, so texts with very many are read one at a time.
std::unique_lock<std::mutex> turn_if_dense(std::string_view text) {
  constexpr size_t many_tokens = 1 << 20;
  static std::mutex dense;
  if (text.size() > many_tokens && density_of(text).tokens > many_tokens)
    return std::unique_lock{dense};
  return {};
}

/// Visits every value of a document, since simdjson checks only what is visited.
class walk {
public:
  walk(std::string_view text, duplicate_keys duplicates, size_t deepest)
      : text_{text}, duplicates_{duplicates}, deepest_{deepest}, has_escapes_{text.contains('\\')} {
    if (duplicates == duplicate_keys::refuse)
      keys_.reserve(16);
  }

  /// The text is an object or array with padding behind it. Also builds `out`, if there is one.
  std::optional<fault> run(json* out) {
    auto turn = turn_if_dense(text_);
    // A parser keeps buffers as large as its largest document, so only a small one is kept.
    thread_local lazy::parser kept;
    lazy::parser passing;
    auto& parser = text_.size() <= (256 << 10) ? kept : passing;
    lazy::document document;
    lazy::value root;
    if (ok(parser.iterate(text_.data(), text_.size(), text_.size() + check_padding)
               .get(document)) &&
        ok(document.get_value().get(root)) && visit(root, 1, out) &&
        document.current_location().error() != simdjson::OUT_OF_BOUNDS)
      reject(true, "there is more text after the value");
    return std::move(fault_);
  }

private:
  bool reject(bool syntax, std::string message) {
    fault_ = fault{syntax, std::move(message)};
    return false;
  }

  [[gnu::cold]] bool reject(simdjson::error_code code) {
    return reject(true, simdjson::error_message(code));
  }

  [[gnu::cold]] bool reject_value(std::string_view token) {
    return reject(true,
                  fmt::format("the value at byte {} is not valid", token.data() - text_.data()));
  }

  bool ok(simdjson::error_code code) { return code == simdjson::SUCCESS || reject(code); }

  bool visit(lazy::value& value, size_t depth, json* out) {
    auto token = value.raw_json_token();
    // A string that is left unread is skipped as a key when a colon follows it.
    if (is_string(token) && !ok(value.get_raw_json_string().error()))
      return false;
    if (!is_object(token) && !is_array(token))
      return visit_scalar(trim(token), out);
    if (depth > deepest_)
      return reject(false, fmt::format("it nests more than {} deep", max_depth));
    return is_object(token) ? visit_object(value, depth, out) : visit_array(value, depth, out);
  }

  bool visit_scalar(std::string_view token, json* out) {
    if (is_string(token)
            ? has_escapes_ && !has_valid_escapes(token)
            : token != "true" && token != "false" && token != "null" && !is_number(token))
      return reject_value(token);
    if (out)
      *out = scalar_to_json(token);
    return true;
  }

  bool visit_array(lazy::value& value, size_t depth, json* out) {
    lazy::array array;
    if (!ok(value.get_array().get(array)))
      return false;
    if (out)
      *out = json::array();
    for (auto element : array)
      if (!ok(element.error()) ||
          !visit(element.value_unsafe(), depth + 1, out ? &out->emplace_back() : nullptr))
        return false;
    return true;
  }

  bool visit_object(lazy::value& value, size_t depth, json* out) {
    lazy::object members;
    if (!ok(value.get_object().get(members)))
      return false;
    if (out)
      *out = json::object();
    auto first_key = keys_.size();
    for (auto entry : members) {
      if (!ok(entry.error()))
        return false;
      auto& field = entry.value_unsafe();
      const char* opening = field.key().raw() - 1;
      std::string_view key{opening, string_end(opening, text_.end())};
      if (!visit_scalar(key, nullptr) ||
          !visit(field.value(), depth + 1, out ? &(*out)[to_string(key)] : nullptr))
        return false;
      if (duplicates_ == duplicate_keys::refuse)
        note_key(key);
    }
    return keys_differ(first_key);
  }

  void note_key(std::string_view key) {
    keys_.push_back(!has_escapes_ || !key.contains('\\')
                        ? key.substr(1, key.size() - 2)
                        : std::string_view{unescaped_keys_.emplace_front(to_string(key))});
  }

  bool keys_differ(size_t first_key) {
    auto first = keys_.begin() + static_cast<ptrdiff_t>(first_key);
    // Any order will do, and lengths differ more often than letters.
    std::sort(first, keys_.end(), [](std::string_view a, std::string_view b) {
      return a.size() != b.size() ? a.size() < b.size() : a < b;
    });
    if (auto twice = std::adjacent_find(first, keys_.end()); twice != keys_.end())
      return reject(false, fmt::format("the key {} appears twice", quote(shortened(*twice, 64))));
    keys_.resize(first_key);
    return true;
  }

  std::string_view text_;
  duplicate_keys duplicates_;
  size_t deepest_;
  bool has_escapes_;
  std::vector<std::string_view> keys_;
  std::forward_list<std::string> unescaped_keys_;
  std::optional<fault> fault_;
};

/// simdjson reads a lone scalar by other rules, so any value is walked as an array's only element.
std::optional<fault> walk_wrapped(std::string_view text, json& out) {
  std::string wrapped;
  wrapped.reserve(text.size() + 2 + check_padding);
  ((wrapped += '[') += text) += ']';
  json list;
  if (auto found = walk{wrapped, duplicate_keys::allow, max_depth + 1}.run(&list))
    return found;
  if (list.size() != 1)
    return fault{true, "it is not one value"};
  out = std::move(list[0]);
  return std::nullopt;
}

} // namespace

std::optional<fault> check(std::string& text, duplicate_keys duplicates) {
  text.reserve(text.size() + check_padding);
  auto value = trim(text);
  json scalar;
  if (auto found = is_object(value) || is_array(value)
                       ? walk{value, duplicates, max_depth}.run(nullptr)
                       : walk_wrapped(value, scalar))
    return found;
  for (char line_break : {'\n', '\r'})
    for (auto at = text.find(line_break); at != std::string::npos; at = text.find(line_break, at))
      text[at] = ' ';
  return std::nullopt;
}

bool is_utf8(std::string_view text) {
  return simdjson::validate_utf8(text);
}

expected<json> to_json(std::string_view text) {
  json value;
  if (auto found = walk_wrapped(text, value))
    return fail("{}", found->message);
  return value;
}

} // namespace graph_os::wire
