#include "actors/audit/journal/files.hpp"
#include "actors/audit/journal/reader.hpp"
#include "actors/audit/shipping/archive.hpp"
#include "actors/tasks/views.hpp"
#include "config/base/text.hpp"
#include "tools/graph-os/cli/terminal.hpp"
#include "tools/graph-os/governance/governance.hpp"
#include "tools/graph-os/service/service.hpp"

namespace graph_os {
namespace {

tasks::task_store open_tasks(const config::settings& values) {
  return {cli::or_stop(open_engine(values), cli::exit_code::wrong_usage), ""};
}

cli::exit_code list_tasks(const cli::arguments& given) {
  auto store = open_tasks(cli::load_settings());
  auto listed = json::array();
  cli::table rows{{"ID", "STATUS", "STAGES", "SUBMITTED", "BY", "TITLE"}};
  for (const auto& task : store.list(nullptr, "", 0, given.number("--limit", 50))) {
    listed.emplace_back(summary_of(task))["subject"] = task.owner.subject;
    rows.push_back({task.id, task.state.status,
                    fmt::format("{}/{}", task.state.current, task.state.stages.size()),
                    to_rfc3339(task.created), task.owner.subject, task.title});
  }
  if (given.has("--json"))
    cli::print_json(dump({{"tasks", listed}}, 2));
  else if (listed.empty())
    fmt::print("There is no task.\n");
  else
    cli::print_table(rows);
  return cli::exit_code::fine;
}

void print_task(const tasks::task_summary& task) {
  fmt::print("{}: {}, submitted {} by {}\n", printable(task.title), task.state.status,
             to_rfc3339(task.created), printable(task.owner.subject));
  if (!task.state.next_step.empty())
    fmt::print("{}\n", task.state.next_step);
  cli::table rows{{"STAGE", "TOOL", "TIER", "STATUS", "CALLS", "APPROVED BY", "RESULT"}};
  for (const auto& stage : task.state.stages)
    rows.push_back({stage.name, stage.tool, stage.tier, stage.status,
                    fmt::format("{}/{}", stage.calls_done, stage.calls), stage.approved_by,
                    stage.error.empty() ? stage.result_id : stage.error});
  fmt::print("\n");
  cli::print_table(rows);
  fmt::print("\n");
}

cli::exit_code show_task(const cli::arguments& given) {
  auto values = cli::load_settings();
  auto store = open_tasks(values);
  auto id = given.get("ID");
  auto found = store.list(nullptr, id, 0, 1);
  if (found.empty() || id.empty())
    throw cli::stop{cli::exit_code::failed, fmt::format("there is no task \"{}\"", id)};
  const auto& task = found.front();
  std::vector<std::string> records;
  auto most = given.number("--limit", 50);
  audit::query asked{{.since = task.created, .task_id = id}};
  auto source = audit::open_log(audit::folder_of(values), cli::or_stop(open_engine(values)));
  cli::or_stop(audit::read_records(*source, asked, [&](std::string_view record) {
    records.emplace_back(record);
    return records.size() != most;
  }));
  if (given.has("--json")) {
    cli::print_json(wire::writer{}
                        .add_all(wire::object{dump(details_of(task))})
                        .text("subject", task.owner.subject)
                        .raw("cards", wire::array_of(store.cards(id)))
                        .raw("logs", wire::array_of(store.log(id)))
                        .raw("outputs", dump(manifest_of(task)["outputs"]))
                        .raw("audit", wire::array_of(records))
                        .finish());
  } else {
    print_task(task);
    print_records(records);
  }
  return cli::exit_code::fine;
}

} // namespace

cli::command tasks_command() {
  cli::command list{"list",
                    "List everyone's tasks, newest first",
                    {{"--limit", "How many (50)"}, cli::json_flag},
                    list_tasks};
  cli::command show{"show",
                    "Show a task's stages and audit records; with --json also its cards and log",
                    {{"ID", "The task's id", cli::option::takes::one, true},
                     {"--limit", "How many of the newest records (50); 0 for all"},
                     cli::json_flag},
                    show_task};
  return {"tasks", "Inspect multi-stage tasks", {}, {}, {list, show}};
}

} // namespace graph_os
