#include "actors/audit/journal/fields.hpp"

#include <fmt/compile.h>
#include <algorithm>

#include "actors/audit/journal/arguments.hpp"
#include "config/base/text.hpp"
#include "config/secrets/mask.hpp"

namespace graph_os::audit {
namespace {

constexpr size_t longest_name = 256;
constexpr size_t longest_detail = 2048;

std::string& start_field(std::string& out, std::string_view name) {
  auto at = out.size();
  out.append(name.size() + 4, '"');
  out[at] = ',';
  name.copy(&out[at + 2], name.size());
  out.back() = ':';
  return out;
}

void add_text(std::string& out, std::string_view name, std::string_view value) {
  if (!value.empty())
    wire::append_quoted(start_field(out, name), value);
}

/// For text that a caller or a child chose, which may be long, hold a secret or not be UTF-8.
void add_foreign_text(std::string& out, std::string_view name, const std::string& value,
                      size_t longest) {
  if (value.empty())
    return;
  auto secrets = config::known_secrets();
  auto plain = [](char c) { return c >= ' ' && c <= '~'; };
  if (value.size() <= longest && std::ranges::all_of(value, plain) && !secrets.found_in(value))
    return add_text(out, name, value);
  std::string masked{utf8_prefix(value, 16 * longest)};
  secrets.apply(masked);
  add_text(out, name, printable(shortened(masked, longest)));
}

void add_caller(std::string& out, const caller& from) {
  add_text(out, "issuer", from.who.issuer);
  add_text(out, "subject", from.who.subject);
  add_text(out, "username", from.username);
  add_text(out, "client_id", from.client_id);
  if (from.scopes.empty())
    return;
  start_field(out, "scopes") += '[';
  for (auto one :
       {scope::read, scope::write, scope::file, scope::audit, scope::admin, scope::approve})
    if (from.scopes.has(one))
      out.append("\"").append(to_string(one)).append("\",");
  out.back() = ']';
}

/// One caller's calls mostly follow each other.
const std::string& caller_fields(const caller_ptr& from) {
  thread_local caller_ptr last;
  thread_local std::string fields;
  if (last != from) {
    last = nullptr;
    fields.clear();
    add_caller(fields, *from);
    last = from;
  }
  return fields;
}

void add_measures(std::string& out, const audit_record& record) {
  std::array<char, 64> digits;
  if (record.took) {
    auto micro = std::max<int64_t>(*record.took / std::chrono::microseconds{1}, 0);
    start_field(out, "duration_ms")
        .append(digits.data(),
                fmt::format_to(digits.data(), FMT_COMPILE("{}.{:03}"), micro / 1000, micro % 1000));
  }
  if (record.result_bytes)
    start_field(out, "result_bytes") += fmt::format_int{*record.result_bytes}.c_str();
}

} // namespace

std::string_view to_string(confirmation value) {
  constexpr std::array<std::string_view, 6> names{"not_required", "confirmed", "remembered",
                                                  "preapproved",  "pending",   "declined"};
  return names[static_cast<size_t>(value)];
}

void append_fields(std::string& out, const audit_record& record) {
  add_text(out, "event", record.event);
  add_text(out, "call_id", record.call_id);
  add_text(out, "task_id", record.task_id);
  if (record.caller)
    out += caller_fields(record.caller);
  add_text(out, "session", record.session);
  add_text(out, "channel", record.channel);
  add_foreign_text(out, "tool", record.tool, longest_name);
  add_text(out, "server", record.server);
  if (record.tier)
    add_text(out, "tier", to_string(*record.tier));
  if (record.confirmation)
    add_text(out, "confirmation", to_string(*record.confirmation));
  add_text(out, "approval_id", record.approval_id);
  add_text(out, "approved_by", record.approved_by);
  add_text(out, "outcome", record.outcome);
  append_arguments(out, record.arguments.text());
  add_measures(out, record);
  add_text(out, "result_id", record.result_id);
  add_foreign_text(out, "detail", record.detail, longest_detail);
}

} // namespace graph_os::audit
