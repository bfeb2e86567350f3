#include "actors/tasks/views.hpp"

#include "actors/audit/journal/arguments.hpp"
#include "actors/audit/journal/reader.hpp"

namespace graph_os::tasks {

json summary_of(const task_summary& task) {
  json row{{"task_id", task.id},
           {"title", task.title},
           {"status", task.state.status},
           {"created", to_rfc3339(task.created)},
           {"stages_done", task.state.current},
           {"stages_total", task.state.stages.size()}};
  if (task.ended)
    row["ended"] = to_rfc3339(*task.ended);
  return row;
}

json details_of(const task_summary& task) {
  auto details = summary_of(task);
  details.update(to_json(task.state));
  details.erase("write_in_flight");
  details.erase("current_stage");
  if (!task.ended)
    details["authority_until"] = to_rfc3339(task.authority_until);
  for (auto& stage : details["stages"])
    for (const auto* on_its_card : {"fingerprint", "server", "result_sha256", "result_bytes"})
      stage.erase(on_its_card);
  return details;
}

json manifest_of(const task_summary& task) {
  auto listed = json::array();
  for (const auto& stage : task.state.stages)
    if (!stage.result_id.empty())
      listed.push_back({{"stage", stage.name},
                        {"result_id", stage.result_id},
                        {"bytes", stage.result_bytes},
                        {"sha256", stage.result_sha256}});
  return {{"task_id", task.id}, {"outputs", listed}};
}

std::string inputs_of(const stage& planned, const std::vector<wire::payload>& calls) {
  if (planned.for_each.empty())
    return std::string{calls.at(0).text()};
  std::vector<std::string_view> texts;
  texts.reserve(calls.size());
  for (const auto& call : calls)
    texts.push_back(call.text());
  return wire::writer{}.raw("for_each", wire::array_of(texts)).finish();
}

std::string decision_card(const stage& planned, const stage_progress& done, std::string_view inputs,
                          timestamp now) {
  wire::writer card;
  auto add = [&card](std::string_view key, std::string_view text) {
    if (!text.empty())
      card.text(key, text);
  };
  add("stage", done.name);
  add("tool", done.tool);
  add("server", done.server);
  add("tier", done.tier);
  add("fingerprint", done.fingerprint);
  add("reason", planned.reason);
  add("policy", planned.checkpoint ? "checkpoint"
                : needs_own_approval(planned, parse_tier(done.tier).value())
                    ? "own_approval"
                    : "confirmed_with_task");
  add("decision", !done.approved_by.empty()                              ? "approved"
                  : done.status == "failed" && !done.approval_id.empty() ? "declined"
                                                                         : "undecided");
  add("approval_id", done.approval_id);
  add("approved_by", done.approved_by);
  add("approved_at", done.approved_at);
  add("outcome", done.status);
  add("error", done.error);
  card.number("calls", static_cast<int64_t>(done.calls))
      .number("calls_done", static_cast<int64_t>(done.calls_done));
  add("started", done.started);
  add("ended", to_rfc3339(now));
  if (auto started = done.started.empty() ? std::nullopt : audit::parse_time(done.started, now))
    card.number("duration_ms", (now - *started) / std::chrono::milliseconds{1});
  add("result_id", done.result_id);
  add("result_sha256", done.result_sha256);
  auto text = card.finish();
  text.pop_back();
  audit::append_arguments(text, inputs);
  return text + '}';
}

} // namespace graph_os::tasks
