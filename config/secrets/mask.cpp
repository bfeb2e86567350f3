#include "config/secrets/mask.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include "config/base/json.hpp"
#include "config/base/text.hpp"
#include "config/settings/url.hpp"

namespace graph_os::config {
namespace {

/// How one family of JSON writers spells a string, beyond what JSON requires.
struct escape_style {
  bool ascii_only = false;
  bool slashes = false;
  bool upper_hex = false;
  std::string_view as_code;
};

constexpr std::array<escape_style, 6> escape_styles{{
    {},                                                             // JavaScript, Rust, C++
    {.ascii_only = true},                                           // Python
    {.ascii_only = true, .slashes = true},                          // PHP
    {.as_code = "<>&"},                                             // Go
    {.as_code = "<>&='"},                                           // Java
    {.ascii_only = true, .upper_hex = true, .as_code = "<>&'+`\""}, // .NET
}};

/// The size of the character or escape that the rest of a JSON string starts with.
size_t unit_size(std::string_view rest) {
  return !rest.starts_with('\\') ? 1 : rest.starts_with("\\u") ? 6 : 2;
}

std::string escaped(const std::string& text, const escape_style& style) {
  auto quoted = json(text).dump(-1, ' ', style.ascii_only, json::error_handler_t::replace);
  std::string result;
  for (auto rest = std::string_view{quoted}.substr(1, quoted.size() - 2); !rest.empty();) {
    auto unit = rest.substr(0, unit_size(rest));
    rest.remove_prefix(unit.size());
    bool is_code = unit.size() == 6;
    if (is_code || style.as_code.contains(unit.back())) {
      auto code = is_code ? std::stoi(std::string{unit.substr(2)}, nullptr, 16) : unit.back();
      result += fmt::format(fmt::runtime(style.upper_hex ? "\\u{:04X}" : "\\u{:04x}"), code);
    } else {
      result += style.slashes && unit == "/" ? "\\/" : unit;
    }
  }
  return result;
}

/// A stock password hides nothing, and masking it would spoil tool names, schemas and results.
bool is_stock_password(std::string_view secret) {
  return secret == "postgres" || secret == "password" || secret == "secret" || secret == "example";
}

void add_spellings(const std::string& secret, std::set<std::string>& all) {
  all.insert({secret, url_encode(secret)});
  for (const auto& style : escape_styles) {
    auto once = escaped(secret, style);
    all.insert({once, escaped(once, style), escaped(once, {})});
  }
}

/// Builds a copy of a text with ranges replaced. They come in order, and may overlap.
class rewriter {
public:
  explicit rewriter(std::string& text) : text_{text} {}

  void replace(size_t from, size_t to, std::string_view with) {
    if (from >= copied_)
      result_.append(text_, copied_, from - copied_).append(with);
    copied_ = std::max(copied_, to);
  }

  bool finish() {
    if (copied_ > 0)
      text_ = std::move(result_.append(text_, copied_));
    return copied_ > 0;
  }

private:
  std::string& text_;
  std::string result_;
  size_t copied_ = 0;
};

/// Walks JSON text forwards, and knows whether it is inside a string.
struct json_cursor {
  std::string_view text;
  size_t at = 0;
  bool in_string = false;
  size_t quotes = 0;

  /// The two escapes of a surrogate pair are one step.
  size_t step() const {
    if (!in_string || text[at] != '\\')
      return 1;
    auto next = lower(text.substr(at, 12));
    bool pair = next.size() == 12 && next.starts_with("\\ud") && next[3] >= '8' && next[3] <= 'b' &&
                next.compare(6, 3, "\\ud") == 0;
    return pair ? 12 : unit_size(text.substr(at));
  }

  /// Returns false when `offset` is in the middle of an escape.
  bool move_to(size_t offset) {
    for (; at < offset; at += step()) {
      if (text[at] == '"') {
        in_string = !in_string;
        ++quotes;
      }
    }
    return at == offset;
  }
};

} // namespace

/// Finds all the spellings in one pass that skips most bytes (Wu and Manber's method).
struct mask::spellings {
  explicit spellings(std::set<std::string> texts) : all{std::move(texts)} {
    for (const auto& text : all)
      window = std::min(window, text.size());
    skip.fill(static_cast<uint8_t>(window - 1));
    for (std::string_view text : all) {
      by_start.emplace(text.substr(0, window), text);
      for (size_t end = 2; end <= window; ++end) {
        auto& distance = skip[pair_before(text, end)];
        distance = std::min(distance, static_cast<uint8_t>(window - end));
      }
    }
  }

  /// Calls `found(from, to)` for each match, in order, until it returns false.
  template <class Callback>
  void scan(std::string_view text, Callback found) const {
    for (size_t end = window; end <= text.size();) {
      if (auto distance = skip[pair_before(text, end)]) {
        end += distance;
        continue;
      }
      auto from = end++ - window;
      for (auto [it, last] = by_start.equal_range(text.substr(from, window)); it != last; ++it)
        if (text.substr(from).starts_with(it->second) && !found(from, from + it->second.size()))
          return;
    }
  }

  static size_t pair_before(std::string_view text, size_t end) {
    return static_cast<size_t>(text[end - 2] & 0x7F) << 7 | (text[end - 1] & 0x7F);
  }

  std::set<std::string> all;
  size_t window = 32;
  std::array<uint8_t, 1 << 14> skip{};
  std::unordered_multimap<std::string_view, std::string_view> by_start;
};

mask::mask(const std::vector<std::string>& secrets) {
  std::set<std::string> all;
  for (const auto& secret : secrets)
    if (auto bare = trim(secret); bare.size() >= shortest_secret && !is_stock_password(bare))
      add_spellings(std::string{bare}, all);
  if (!all.empty())
    spellings_ = std::make_shared<const spellings>(std::move(all));
}

bool mask::found_in(std::string_view text) const {
  bool found = false;
  if (spellings_)
    spellings_->scan(text, [&](size_t, size_t) {
      found = true;
      return false;
    });
  return found;
}

bool mask::apply(std::string& text) const {
  rewriter masked{text};
  if (spellings_)
    spellings_->scan(text, [&](size_t from, size_t to) {
      masked.replace(from, to, masked_text);
      return true;
    });
  return masked.finish();
}

bool mask::apply_to_json(std::string& json_text) const {
  if (!spellings_)
    return false;
  constexpr std::string_view numeric = "0123456789+-.eE";
  std::string_view text = json_text;
  rewriter masked{json_text};
  json_cursor start{text};
  size_t number_end = 0;
  spellings_->scan(text, [&](size_t from, size_t to) {
    if (from < number_end || !start.move_to(from))
      return true;
    if (auto end = start; start.in_string) {
      // What crosses a quote or cuts an escape only looks like the secret.
      if (end.move_to(to) && end.quotes == start.quotes)
        masked.replace(from, to, masked_text);
    } else if (auto past = std::min(text.find_first_not_of(numeric, from), text.size());
               past >= to) {
      number_end = past;
      masked.replace(text.find_last_not_of(numeric, from) + 1, past,
                     fmt::format("\"{}\"", masked_text));
    }
    return true;
  });
  return masked.finish();
}

} // namespace graph_os::config
