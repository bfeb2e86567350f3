#include "actors/storage/unknown_outcome.hpp"
#include "actors/tasks/plan.hpp"
#include "actors/tasks/tasks.hpp"
#include "actors/tasks/views.hpp"
#include "config/base/crypto.hpp"

namespace graph_os {
namespace {

using tasks::task_store;
using tasks::task_summary;

constexpr size_t tasks_per_page = 50;

std::string submit_schema() {
  return fmt::format(
      R"({{"type":"object","properties":{{"title":{{"type":"string","minLength":1,"maxLength":200}},)"
      R"("stages":{{"type":"array","minItems":1,"maxItems":{},"items":{{"type":"object","properties":{{)"
      R"("name":{{"type":"string","minLength":1,"maxLength":64}},"tool":{{"type":"string"}},"arguments":{{"type":"object"}},)"
      R"("reason":{{"type":"string","maxLength":1000,"description":"Why this stage is needed"}},)"
      R"("for_each":{{"type":["array","object"],"description":"Call the tool once for each item of this array, or of a reference to one"}},)"
      R"("checkpoint":{{"type":"boolean","description":"Wait for a person before this stage"}}}},)"
      R"("required":["name","tool"],"additionalProperties":false}}}}}},"required":["title","stages"],"additionalProperties":false}})",
      tasks::most_stages);
}

std::string by_id_schema(std::string_view more = "") {
  return fmt::format(
      R"({{"type":"object","properties":{{"task_id":{{"type":"string","pattern":"^[^\\x00]+$"}}{}}},"required":["task_id"],"additionalProperties":false}})",
      more);
}

mcp::outcome as_result(const json& value) {
  return mcp::structured_result(dump(value));
}

tasks::progress first_progress(const tasks::plan& whole, const builtin_call& call, timestamp now) {
  tasks::progress state;
  for (const auto& one : whole.stages) {
    const auto& tool = *call.catalog->find_tool(*call.caller, one.tool);
    state.stages.push_back(
        {one.name, one.tool, tool.server, std::string{to_string(tool.tier)}, tool.fingerprint});
    if (!needs_own_approval(one, tool.tier))
      state.stages.back().approved_at = to_rfc3339(now);
  }
  return state;
}

class task_desk {
public:
  task_desk(runtime& system, duration authority, task_keeper keeper)
      : system_{system}, authority_{authority}, keeper_{std::move(keeper)} {}

  /// The preview has accepted these arguments, with this same catalog.
  void submit(builtin_call call) const {
    const auto& record = *call.record;
    system_.run_blocking([*this, approval_id = record.approval_id, approved_by = record.approved_by,
                          call = std::move(call)] mutable {
      auto now = system_.wall_time();
      auto task = std::make_shared<tasks::new_task>(tasks::new_task{
          random_id(8), call.caller, call.written,
          first_progress(tasks::read_plan(call.written).value(), call, now), now + authority_});
      for (auto& stage : task->state.stages)
        if (!stage.approved_at.empty())
          std::tie(stage.approval_id, stage.approved_by) = std::tie(approval_id, approved_by);
      keeper_.send(add_task{
          task,
          [id = task->id, reply = std::move(call.reply)](const expected<void>& added) mutable {
            if (!added && storage::unknown_outcome::caused(added.error().message))
              return reply.deliver(mcp::refusal{
                  mcp::refusal_code::unavailable,
                  fmt::format("{}. Submit the task again only if get_task does not find {}.",
                              added.error().message, id),
                  mcp::executed::unknown});
            if (!added)
              return reply.deliver(mcp::refusal{
                  mcp::refusal_code::busy,
                  fmt::format("The task cannot be stored: {}.", added.error().message)});
            reply.deliver(mcp::structured_result(
                dump({{"task_id", id}}),
                "The task runs in the background. Follow it with get_task."));
          }});
    });
  }

  void list(builtin_call call) const {
    auto skip = static_cast<size_t>(
        member(call.arguments, "offset").is_number() ? call.arguments["offset"].get<double>() : 0);
    use_store(std::move(call.reply), [who = call.caller, skip](task_store& store) {
      auto found = store.list(&who->who, "", skip, tasks_per_page + 1);
      json page{{"tasks", json::array()}};
      for (size_t i = 0; i < std::min(found.size(), tasks_per_page); ++i)
        page["tasks"].push_back(summary_of(found[i]));
      if (found.size() > tasks_per_page)
        page["next_offset"] = skip + tasks_per_page;
      return as_result(page);
    });
    keeper_.send(task_touched{});
  }

  using action = std::function<mcp::outcome(task_store&, const task_summary&, const builtin_call&)>;

  /// A handler that runs `act` on the caller's task that `task_id` names.
  std::function<void(builtin_call)> on_task(action act) const {
    return [*this, act = std::move(act)](builtin_call call) {
      std::string id{string_member(call.arguments, "task_id")};
      auto reply = std::move(call.reply);
      use_store(std::move(reply),
                [act, id, call = std::move(call)](task_store& store) -> mcp::outcome {
                  auto found = store.list(&call.caller->who, id, 0, 1);
                  if (found.empty())
                    return mcp::refusal{mcp::refusal_code::not_found,
                                        "You have no task with this id. list_tasks shows yours."};
                  return act(store, found.front(), call);
                });
      keeper_.send(task_touched{id});
    };
  }

  mcp::outcome resume(task_store& store, const task_summary& task, const builtin_call& call) const {
    auto verdict = string_member(call.arguments, "unknown_write");
    if (!task.ended && (task.state.waiting_for == "unknown_write") == verdict.empty())
      return mcp::refusal{mcp::refusal_code::invalid_arguments,
                          verdict.empty()
                              ? task.state.next_step
                              : "No write of this task is unknown. Leave unknown_write out."};
    return ordered(
        task, store.order_resume(*call.caller, task.id, verdict, system_.wall_time() + authority_));
  }

  static mcp::outcome ordered(const task_summary& task, bool taken) {
    if (!taken)
      return mcp::refusal{mcp::refusal_code::invalid_arguments,
                          "The task has already ended. get_task says how."};
    return mcp::structured_result(dump({{"task_id", task.id}, {"accepted", true}}),
                                  "Follow it with get_task.");
  }

private:
  template <class Work>
  void use_store(answer<mcp::outcome> reply, Work work) const {
    keeper_.send(use_task_store{
        [reply = std::move(reply), work = std::move(work)](task_store& store) mutable {
          reply.deliver(storage::attempt([&] { return mcp::outcome{work(store)}; }));
        }});
  }

  runtime& system_;
  duration authority_;
  task_keeper keeper_;
};

mcp::outcome listing(const task_summary& task, std::string_view key,
                     const std::vector<std::string>& objects) {
  return mcp::structured_result(
      wire::writer{}.text("task_id", task.id).raw(key, wire::array_of(objects)).finish());
}

} // namespace

builtin_list task_tools(runtime& system, const config::settings& values, task_keeper keeper) {
  task_desk desk{system, values.task_max_authority, std::move(keeper)};
  auto reader = [&](std::string name, std::string description, task_desk::action act) {
    return builtin{.name = std::move(name),
                   .description = std::move(description),
                   .input_schema = by_id_schema(),
                   .handler = desk.on_task(std::move(act))};
  };
  return {
      {.name = "submit_task",
       .description =
           "Submit a batch job or multi-stage pipeline of tool calls that a person confirms once "
           "and that runs in the background. "
           R"(In a stage's arguments, {"$from":"STAGE","path":"/json/pointer"} is a part of an earlier stage's result (add "text":true for its text), )"
           R"({"$item":""} is the item of for_each (or a pointer into it), and {"$join":[...]} joins values into a string.)",
       .tier = tier::write,
       .input_schema = submit_schema(),
       .awaits_fleet = true,
       .handler = [desk](builtin_call call) { desk.submit(std::move(call)); },
       .preview =
           [](const catalog_snapshot& catalog, const caller& who, const wire::payload& arguments) {
             return tasks::read_plan(arguments).and_then(
                 [&](const auto& whole) { return preview_plan(whole, catalog, who); });
           }},
      {.name = "resume_task",
       .description = "Resume a background task whose authority has ended, or one with a write "
                      "that may or may not have run.",
       .tier = tier::write,
       .input_schema = by_id_schema(
           R"(,"unknown_write":{"enum":["retry","skip"],"description":"retry makes the unknown call again; skip says that it ran"})"),
       .handler = desk.on_task([desk](auto& store, const auto& task, const auto& call) {
         return desk.resume(store, task, call);
       }),
       // The arguments say it all; having a preview keeps a person in the loop.
       .preview = [](const auto&...) { return expected<call_preview>{}; }},
      {.name = "cancel_task",
       .description = "Cancel a background task. What its stages have done stays done.",
       .tier = tier::write,
       .input_schema = by_id_schema(),
       .handler =
           desk.on_task([](task_store& store, const task_summary& task, const builtin_call&) {
             return task_desk::ordered(task, store.order_cancel(task.owner, task.id));
           })},
      {.name = "list_tasks",
       .description = "List your submitted background tasks and pipelines, newest first.",
       .input_schema =
           R"({"type":"object","properties":{"offset":{"type":"integer","minimum":0,"maximum":1000000000}},"additionalProperties":false})",
       .handler = [desk](builtin_call call) { desk.list(std::move(call)); }},
      reader(
          "get_task",
          "Get the status of a background task and of each of its stages, and what it waits for.",
          [](auto&, const auto& task, const auto&) { return as_result(details_of(task)); }),
      reader("get_task_logs", "Get the log of a background task.",
             [](auto& store, const auto& task, const auto&) {
               return listing(task, "logs", store.log(task.id));
             }),
      reader("get_decision_cards",
             "Get a background task's decision cards: each stage's inputs, reason, approval, "
             "outcome and timing.",
             [](auto& store, const auto& task, const auto&) {
               return listing(task, "cards", store.cards(task.id));
             }),
      reader("get_result_manifest",
             "Get the id, size and SHA-256 of each output of a background task. Read one with "
             "read_result.",
             [](auto&, const auto& task, const auto&) { return as_result(manifest_of(task)); }),
  };
}

} // namespace graph_os
