#include "actors/tasks/progress.hpp"

#include "config/base/text.hpp"

namespace graph_os::tasks {
namespace {

/// Calls `visit` with the stored name and the value of each field.
template <class Stage, class Visit>
void stage_fields(Stage& stage, Visit visit) {
  visit("name", stage.name);
  visit("tool", stage.tool);
  visit("server", stage.server);
  visit("tier", stage.tier);
  visit("fingerprint", stage.fingerprint);
  visit("status", stage.status);
  visit("calls", stage.calls);
  visit("calls_done", stage.calls_done);
  visit("approval_id", stage.approval_id);
  visit("approved_by", stage.approved_by);
  visit("approved_at", stage.approved_at);
  visit("started", stage.started);
  visit("result_id", stage.result_id);
  visit("result_bytes", stage.result_bytes);
  visit("result_sha256", stage.result_sha256);
  visit("error", stage.error);
}

template <class Progress, class Visit>
void task_fields(Progress& state, Visit visit) {
  visit("status", state.status);
  visit("current_stage", state.current);
  visit("write_in_flight", state.write_in_flight);
  visit("waiting_for", state.waiting_for);
  visit("approval_id", state.approval_id);
  visit("next_step", state.next_step);
}

auto writing_to(json& object) {
  return [&object](const char* name, const auto& value) {
    if (json stored = value; !stored.is_string() || !stored.get_ref<std::string&>().empty())
      object[name] = std::move(stored);
  };
}

auto reading_from(const json& object) {
  return [&object](const char* name, auto& value) { value = object.value(name, value); };
}

} // namespace

json to_json(const progress& state) {
  json object{{"stages", json::array()}};
  task_fields(state, writing_to(object));
  for (const auto& stage : state.stages)
    stage_fields(stage, writing_to(object["stages"].emplace_back()));
  return object;
}

progress read_progress(std::string_view text) {
  auto object = wire::to_json(text).value();
  progress state;
  task_fields(state, reading_from(object));
  for (const auto& stage : object.at("stages"))
    stage_fields(state.stages.emplace_back(), reading_from(stage));
  return state;
}

std::string store_caller(const caller& who) {
  return dump({{"issuer", who.who.issuer},
               {"subject", who.who.subject},
               {"username", who.username},
               {"client_id", who.client_id},
               {"tenant_id", who.tenant_id},
               {"scopes", who.scopes.to_string()},
               {"granted", who.granted},
               {"local", who.local}});
}

caller_ptr read_caller(std::string_view text) {
  auto stored = wire::to_json(text).value();
  auto who = std::make_shared<caller>(caller{.who = {stored.at("issuer"), stored.at("subject")},
                                             .username = stored.at("username"),
                                             .client_id = stored.at("client_id"),
                                             .tenant_id = stored.at("tenant_id"),
                                             .granted = stored.at("granted"),
                                             .local = stored.at("local")});
  for (auto name : split(string_member(stored, "scopes"), " "))
    who->scopes.add(parse_scope(name).value());
  return who;
}

} // namespace graph_os::tasks
