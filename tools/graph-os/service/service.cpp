#include "tools/graph-os/service/service.hpp"

#include "actors/approvals/approvals.hpp"
#include "actors/graph/graph.hpp"
#include "actors/results/results.hpp"
#include "actors/storage/postgresql/configured.hpp"
#include "actors/tasks/tasks.hpp"
#include "actors/workspace/workspace.hpp"
#include "config/base/files.hpp"
#include "config/catalog_file/launch.hpp"
#include "tools/graph-os/cli/command.hpp"
#include "transports/fetch/fetch.hpp"
#include "transports/http/console/local.hpp"
#include "transports/http/replicas/replicas.hpp"
#include "transports/upstream/http/opener.hpp"
#include "transports/upstream/pipe/pipe.hpp"

namespace graph_os {
namespace {

using namespace std::chrono_literals;

template <class T>
T configured(expected<T> value) {
  return cli::or_stop(std::move(value), cli::exit_code::wrong_usage);
}

void keep_renewed(runtime& system, const std::shared_ptr<config::process_identity>& identity) {
  auto due = identity->renewal_due();
  if (due == timestamp::max())
    return;
  // The loop's clock stands still while a laptop sleeps, so a long wait is taken in parts.
  auto wait = std::min<duration>(due - system.wall_time(), 30s);
  system.wake_at(system.now() + wait, [&system, identity, due] {
    system.run_blocking([&system, identity, due] {
      if (auto now = system.wall_time(); now >= due)
        if (auto renewed = identity->renew(now); !renewed)
          log::warning("{}", renewed.error().message);
      keep_renewed(system, identity);
    });
  });
}

} // namespace

expected<storage::engine_ptr> open_engine(const config::settings& settings) {
  if (settings.graph_service_endpoints.empty())
    return storage::sqlite_engine(settings.state_folder);
  return storage::postgresql_engine(
      settings, std::make_shared<const config::secrets>(settings, make_fetcher()));
}

service::service(config::settings values, std::optional<scope_set> most)
    : settings{std::move(values)} {
  if (settings.environment.contains(std::string{config::child_marker_variable}))
    throw cli::stop{
        cli::exit_code::wrong_usage,
        "graph-os was started as a child of graph-os; take it out of the fleet catalog"};
  cli::or_stop(upstream::start_reaper());
  secrets = std::make_shared<const config::secrets>(settings, make_fetcher());
  identity =
      configured(config::start_identity(settings, secrets, std::chrono::system_clock::now(), most));
  engine = configured(open_engine(settings));
  seal = configured(http::replicas::make_seal(settings, *secrets, *engine));
  auto entries = configured(config::load_catalog(settings));
  configured(make_private_folder(settings.state_folder).transform_error([](const error& cause) {
    return error{"the state folder (AGENT_UTILITIES_DATA_DIR) cannot be made: " + cause.message};
  }));

  system_ = new runtime{settings.actor_threads};
  keep_renewed(system(), identity);
  spans = configured(otlp::start_exporter(system(), settings, secrets));
  audit = configured(start_audit(system(), settings, *secrets, engine));
  approvals = start_approvals(system(), engine, audit.actor);
  results = start_results(system(), settings, engine);
  tasks = start_tasks(system(), settings, engine, task_services_);
  auto tools = builtins();
  fleet = start_fleet(system(), settings, std::move(entries),
                      {secrets, upstream::pipe_opener(system()),
                       upstream::http::make_opener(system(), settings, secrets), audit.actor});
  for (auto& tool : fleet_tools(fleet->actor))
    tools.push_back(std::move(tool));
  catalog = start_catalog(system(), settings, std::move(tools), fleet->state, engine, audit.actor,
                          secrets);
  auto find_console = [own = console_url, folder = settings.state_folder] {
    return own.get()->empty() ? console::running_local_url(folder) : *own.get();
  };
  sessions =
      start_sessions(system(), {std::make_shared<const config::settings>(settings),
                                catalog->snapshots, catalog->actor, approvals, results, audit.actor,
                                audit.failing, find_console, seal, spans.actor});
  task_services_.set(std::make_shared<task_services>(
      task_services{sessions, catalog->snapshots, approvals, results}));
}

void service::adopt_tasks() {
  auto adopting = std::make_shared<task_services>(*task_services_.get());
  adopting->adopts = true;
  task_services_.set(std::move(adopting));
}

void service::stop_tasks(duration patience, bool let_finish) const {
  wait_at_most(patience,
               [&](answer<void> done) { tasks.send(halt_tasks{let_finish, std::move(done)}); });
}

console::sources service::console_sources() const {
  return {system(),     settings,           secrets,  engine,    audit.actor,
          fleet->actor, catalog->snapshots, sessions, audit.open};
}

builtin_list service::builtins() {
  builtin_list all;
  for (const auto& some : {
           discovery_tools(settings),
           forwarding_tools(),
           result_tools(results),
           graph_tools(start_graph(system(), settings, engine)),
           audit_tools(settings, audit.open),
           configured(workspace_tools(settings)),
           task_tools(system(), settings, tasks),
       })
    all.insert(all.end(), some.begin(), some.end());
  return all;
}

service::~service() {
  wait_at_most(5s, [this](answer<void> done) { fleet->actor.send(stop_fleet{std::move(done)}); });
  close_audit(audit);
  if (spans.actor)
    wait_at_most(2s, [this](answer<void> done) { spans.actor.send(flush_spans{std::move(done)}); });
}

void close_audit(const audit_log& log) {
  wait_at_most(5s, [&](answer<void> done) { log.actor.send(flush_audit{std::move(done)}); });
  if (log.ship_rest)
    wait_at_most(3s, log.ship_rest);
}

void wait_at_most(duration patience, const std::function<void(answer<void>)>& ask) {
  std::promise<void> done;
  auto waiting = done.get_future();
  ask([done = std::move(done)](const expected<void>&) mutable { done.set_value(); });
  waiting.wait_for(patience);
}

} // namespace graph_os
