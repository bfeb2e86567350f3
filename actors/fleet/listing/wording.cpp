#include "actors/fleet/listing/wording.hpp"

#include "config/base/text.hpp"

namespace graph_os::fleet {

std::string cause_of(const mcp::outcome& ending) {
  if (const auto* failure = std::get_if<rpc::failure>(&ending))
    return fmt::format("error {}: {}", failure->code(),
                       printable(shortened(failure->message(), 300)));
  if (const auto* refusal = std::get_if<mcp::refusal>(&ending))
    return refusal->text;
  return "it answered with something else than was asked for";
}

std::string in_seconds(duration time) {
  auto tenths = std::chrono::ceil<std::chrono::duration<int64_t, std::deci>>(time).count();
  return fmt::format("{:g} s", static_cast<double>(tenths) / 10);
}

mcp::refusal refusal_from(const config::child_entry& entry, mcp::refusal_code code,
                          std::string_view cause, mcp::executed ran) {
  using enum mcp::refusal_code;
  std::string_view state = code == busy        ? "is busy"
                           : code == timeout   ? "timed out"
                           : code == too_large ? "said too much"
                                               : "is unavailable";
  std::string_view advice = code == too_large ? "Ask it for less."
                            : code == busy    ? "Try again shortly."
                                              : "multiplexer_status shows how it is doing.";
  if (cause.ends_with('.'))
    cause.remove_suffix(1);
  return {code, fmt::format("The server \"{}\" {}: {}. {}", entry.name, state, cause, advice), ran};
}

} // namespace graph_os::fleet
