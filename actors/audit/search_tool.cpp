#include "actors/audit/audit.hpp"

#include "actors/audit/journal/reader.hpp"
#include "actors/interfaces/blocking_handler.hpp"

namespace graph_os {
namespace {

/// One call reads no more of the log than this, and then hands back a cursor.
constexpr size_t most_searched_bytes = 256 << 20;

constexpr std::string_view audit_search_schema =
    R"({"type":"object","properties":{)"
    R"("since":{"type":"string","description":"An RFC 3339 time, a date, or an age such as 2h"},)"
    R"("until":{"type":"string","description":"Like since; not included"},)"
    R"("tool":{"type":"string","description":"A tool's name, or a glob"},)"
    R"("server":{"type":"string"},)"
    R"("outcome":{"type":"string","description":"ok, tool_error, denied, a refusal code..."},)"
    R"("subject":{"type":"string","description":"Others' records need the scope audit"},)"
    R"("task_id":{"type":"string"},"call_id":{"type":"string"},)"
    R"("limit":{"type":"integer","minimum":1,"maximum":1000,"default":20},)"
    R"("cursor":{"type":"string","description":"The next_cursor of the call before"}},)"
    R"("additionalProperties":false})";

expected<audit::query> to_query(const builtin_call& call, timestamp now) {
  audit::query asked{.most_bytes = most_searched_bytes};
  for (const auto& [name, value] : call.arguments.items()) {
    if (name == "cursor" || !value.is_string())
      continue;
    if (auto set = audit::set_filter(asked.wanted, name, value.get<std::string>(), now); !set)
      return fail(set.error());
  }
  asked.cursor = string_member(call.arguments, "cursor");
  if (!call.caller->scopes.has(scope::audit))
    asked.wanted.owner = call.caller->who;
  return asked;
}

mcp::outcome search_audit(const audit::log_source& log, const builtin_call& call, timestamp now) {
  const auto& given = member(call.arguments, "limit");
  auto limit = given.is_number() ? given.get<size_t>() : 20;
  std::vector<std::string> records;
  auto cursor = to_query(call, now).and_then([&](const audit::query& asked) {
    return audit::read_records(log, asked, [&](std::string_view record) {
      records.push_back(wire::writer{record.size()}
                            .add_all(wire::object{record},
                                     {"v", "seq", "hash", "chain", "key_id", "prev", "prev_time"})
                            .finish());
      return records.size() < limit;
    });
  });
  if (!cursor)
    return mcp::text_result(cursor.error().message, true);
  wire::writer found;
  found.number("count", std::ssize(records)).raw("records", wire::array_of(records));
  if (!cursor->empty())
    found.text("next_cursor", *cursor);
  return mcp::structured_result(found.finish());
}

} // namespace

builtin_list audit_tools(const config::settings& values, audit::log_opener open_log) {
  return {{
      .name = "audit_search",
      .description = "Search the audit log, newest first: the history of your own tool calls, "
                     "with their arguments, outcomes, refusals and approvals.",
      .input_schema = std::string{audit_search_schema},
      .handler = blocking_handler(values.actor_storage_pool,
                                  [open_log](const builtin_call& call) {
                                    return search_audit(*open_log(), call, timestamp::clock::now());
                                  }),
  }};
}

} // namespace graph_os
