#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>

#include <fmt/format.h>

#include "actors/audit/journal/reader.hpp"
#include "actors/protocol/outcome.hpp"
#include "config/base/text.hpp"

namespace graph_os::audit {
namespace {

using namespace std::chrono_literals;

/// "90s", "15 min", "2h ago", "7 days".
std::optional<timestamp> parse_age(std::string_view text, timestamp now) {
  constexpr std::array<std::pair<std::string_view, std::chrono::seconds>, 7> units{
      {{"seconds", 1s},
       {"secs", 1s},
       {"minutes", 1min},
       {"mins", 1min},
       {"hours", 1h},
       {"days", 24h},
       {"weeks", 168h}}};
  constexpr std::chrono::seconds longest = 24h * 365 * 200;
  uint32_t count = 0;
  auto [end, failure] = std::from_chars(text.begin(), text.end(), count);
  auto words = split({end, text.end()}, " ");
  if (failure != std::errc{} || words.empty() || words.size() > (words.back() == "ago" ? 2 : 1))
    return std::nullopt;
  for (auto [name, length] : units)
    if (name.starts_with(words[0]))
      return now - std::min(count * length, longest);
  return std::nullopt;
}

/// Reads ".125" from the start of `rest`.
timestamp::duration take_fraction(const char*& rest) {
  timestamp::duration fraction{};
  if (*rest == '.')
    for (timestamp::duration digit = 100ms; std::isdigit(static_cast<unsigned char>(*++rest));
         digit /= 10)
      fraction += (*rest - '0') * digit;
  return fraction;
}

/// Year, month and day in that order, then an optional time and zone.
std::optional<timestamp> parse_date(std::string text) {
  std::replace(text.begin(), text.end(), '/', '-');
  for (const char* format :
       {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    std::tm parts{};
    const char* rest = ::strptime(text.c_str(), format, &parts);
    if (!rest)
      continue;
    auto fraction = take_fraction(rest);
    if (*rest != '\0' && trim(rest) != "UTC" &&
        (!(rest = ::strptime(rest, " %z", &parts)) || *rest))
      return std::nullopt;
    auto offset = parts.tm_gmtoff;
    auto day = parts.tm_mday;
    auto seconds = ::timegm(&parts);
    // timegm moves 30 February into March.
    if (parts.tm_mday != day || parts.tm_year < 70 || parts.tm_year > 300)
      return std::nullopt;
    return std::chrono::system_clock::from_time_t(seconds - offset) + fraction;
  }
  return std::nullopt;
}

/// A mistyped outcome would match nothing, and so read as if nothing had happened.
expected<void> check_outcome_name(const std::string& name) {
  std::vector<std::string_view> names{
      "started", "ok", "tool_error", "rpc_error", "denied", "cancelled", "failed",
      // Events.
      "approval", "denial", "preapproval", "tool_added", "tool_changed", "pin_accepted", "reload",
      "retention", "records_lost"};
  for (int code = 0; code <= static_cast<int>(mcp::refusal_code::audit_unavailable); ++code)
    names.push_back(to_string(static_cast<mcp::refusal_code>(code)));
  if (std::ranges::contains(names, name))
    return {};
  auto shown = printable(shortened(name, 64));
  if (auto near = nearest(shown, names, 3); !near.empty())
    return fail("outcome: \"{}\" is unknown; did you mean \"{}\"?", shown, near.front());
  return fail("outcome: \"{}\" is unknown; it is one of {}", shown, fmt::join(names, ", "));
}

} // namespace

std::optional<timestamp> parse_time(std::string_view text, timestamp now) {
  auto words = lower(text);
  timestamp midnight = std::chrono::floor<std::chrono::days>(now);
  if (words == "today" || words == "yesterday")
    return words == "today" ? midnight : midnight - 24h;
  if (auto age = words == "now" ? now : parse_age(words, now))
    return age;
  for (auto& c : words)
    c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return parse_date(words);
}

expected<void> set_filter(filter& wanted, std::string_view name, std::string_view text,
                          timestamp now) {
  text = trim(text);
  if (text.empty())
    return {};
  if (name == "since" || name == "until") {
    auto& moment = name == "since" ? wanted.since : wanted.until;
    if (moment = parse_time(text, now); moment)
      return {};
    return fail(
        "{}: \"{}\" is no time; write 2026-07-28, 2026-07-28T09:30:00Z (UTC unless it has "
        "an offset), or an age such as 30m, 2h or 7d",
        name, shortened(text, 64));
  }
  const std::array<std::pair<std::string_view, std::string*>, 6> fields{
      {{"subject", &wanted.subject},
       {"tool", &wanted.tool},
       {"server", &wanted.server},
       {"outcome", &wanted.outcome},
       {"task_id", &wanted.task_id},
       {"call_id", &wanted.call_id}}};
  for (auto [field, value] : fields) {
    if (field == name) {
      *value = name == "outcome" ? lower(text) : std::string{text};
      return name == "outcome" ? check_outcome_name(*value) : expected<void>{};
    }
  }
  return fail("there is no filter called \"{}\"", shortened(name, 64));
}

} // namespace graph_os::audit
