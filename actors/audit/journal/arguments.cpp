#include "actors/audit/journal/arguments.hpp"

#include <algorithm>

#include "actors/protocol/tokens.hpp"
#include "actors/protocol/wire.hpp"
#include "config/base/crypto.hpp"
#include "config/base/text.hpp"
#include "config/secrets/mask.hpp"

namespace graph_os::audit {
namespace {

constexpr size_t longest_credential_key = 256;
constexpr size_t least_share = 96;

/// Models often pass JSON as a string, which may itself hold one.
constexpr int most_string_layers = 2;

std::string without_credentials(std::string_view text, int layers);

/// The replacement for a string that holds JSON with credentials; otherwise empty.
std::string masked_inner_json(std::string_view token, int layers) {
  auto start = token.substr(1);
  while (start.starts_with(' ') || start.starts_with("\\n") || start.starts_with("\\r") ||
         start.starts_with("\\t"))
    start.remove_prefix(start.front() == ' ' ? 1 : 2);
  if (layers == 0 || !(wire::is_object(start) || wire::is_array(start)))
    return {};
  auto inner = wire::to_string(token);
  auto masked = without_credentials(inner, layers - 1);
  return masked == inner ? std::string{} : wire::quote(masked);
}

bool names_credential(std::string_view key) {
  return key.size() <= longest_credential_key && config::is_credential_key(wire::to_string(key));
}

std::string without_credentials(std::string_view text, int layers) {
  constexpr std::string_view blanks = " \t\r\n";
  std::string out;
  size_t copied = 0;
  auto replace = [&](size_t from, size_t to, std::string_view with) {
    out.append(text, copied, from - copied).append(with);
    copied = to;
  };
  for (auto at = text.find('"'); at != std::string_view::npos; at = text.find('"', at)) {
    std::string_view token{text.data() + at, wire::string_end(text.data() + at, text.end())};
    at += token.size();
    auto next = text.find_first_not_of(blanks, at);
    if (next == std::string_view::npos || text[next] != ':') {
      if (auto masked = masked_inner_json(token, layers); !masked.empty())
        replace(at - token.size(), at, masked);
      continue;
    }
    // true, false and null hide nothing, and say what the call did.
    auto value = text.find_first_not_of(blanks, next + 1);
    if (value == std::string_view::npos || (text[value] >= 'a' && text[value] <= 'z') ||
        !names_credential(token))
      continue;
    at = wire::value_end(text.data() + value, text.end()) - text.data();
    replace(value, at, wire::quote(config::masked_text));
  }
  out.append(text, copied);
  return out;
}

/// `value` or, when it is longer than `room`, a string with its start and its size.
std::string within(std::string_view value, size_t room) {
  if (value.size() <= room)
    return std::string{value};
  std::string start{utf8_prefix(value, room)};
  if (wire::is_string(value))
    start = wire::to_string(start + '"');
  return wire::quote(fmt::format("{}… [{} bytes]", start, value.size()));
}

/// Short arguments stay whole and long ones share the rest, so that `content` cannot hide `path`.
std::string capped(std::string_view arguments) {
  wire::object members{arguments};
  size_t room = arguments_cap;
  size_t long_ones = 0;
  auto fair = std::max(arguments_cap / std::max<size_t>(members.size(), 1), least_share);
  for (auto [key, value] : members) {
    long_ones += value.size() > fair ? 1 : 0;
    room -= std::min(room, key.size() + (value.size() > fair ? 0 : value.size()));
  }
  auto share = std::max(room / std::max<size_t>(long_ones, 1), fair);
  std::string out;
  size_t left = members.size();
  for (auto [key, value] : members) {
    if (out.size() > 3 * arguments_cap)
      return fmt::format(R"({},"…":"{} more arguments"}})", out, left);
    --left;
    out += fmt::format("{}{}:{}", out.empty() ? '{' : ',', within(key, least_share),
                       within(value, share));
  }
  return out.empty() ? within(arguments, arguments_cap) : out + '}';
}

} // namespace

std::string masked_arguments(std::string_view arguments) {
  auto masked = without_credentials(arguments, most_string_layers);
  config::known_secrets().apply_to_json(masked);
  return masked;
}

void append_arguments(std::string& out, std::string_view arguments) {
  if (arguments.empty())
    return;
  auto masked = masked_arguments(arguments);
  auto hash = sha256_hex(masked);
  if (masked.size() > arguments_cap) {
    out += fmt::format(R"(,"arguments_bytes":{})", masked.size());
    masked = capped(masked);
  }
  // A line break between tokens would end the record.
  std::replace_if(masked.begin(), masked.end(), [](char c) { return c == '\n' || c == '\r'; }, ' ');
  out.append(R"(,"arguments":)").append(masked);
  out.append(R"(,"arguments_sha256":")").append(hash) += '"';
}

} // namespace graph_os::audit
