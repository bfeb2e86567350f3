#pragma once

#include "actors/audit/audit.hpp"
#include "actors/catalog/catalog.hpp"
#include "actors/fleet/fleet.hpp"
#include "actors/interfaces/tasks.hpp"
#include "actors/session/sessions.hpp"
#include "config/identity/process_identity.hpp"
#include "transports/http/console/console.hpp"
#include "transports/otlp/exporter.hpp"

namespace graph_os {

/// Every actor of one process, wired together. Transports and terminal commands are put in front.
class service {
public:
  /// Throws `cli::stop` when the configuration is wrong. `most` is --scope.
  explicit service(config::settings values, std::optional<scope_set> most = {});

  /// Stops the children, and sends off audit records and spans. End the sessions first.
  ~service();

  service(const service&) = delete;

  const config::settings settings;
  config::secrets_ptr secrets;
  std::shared_ptr<config::process_identity> identity;
  storage::engine_ptr engine;

  /// It lasts until the process exits, which therefore never waits for a slow provider or query.
  runtime& system() const { return *system_; }

  /// Takes over the tasks of processes that have ended, from now on. For a process that serves.
  void adopt_tasks();

  /// Waits until this process's tasks have stopped where another process can take them up.
  void stop_tasks(duration patience, bool let_finish = false) const;

  audit_log audit;
  otlp::exporter spans;
  approvals_actor approvals;
  results_actor results;
  task_keeper tasks;
  std::optional<running_fleet> fleet;
  std::optional<catalog_service> catalog;
  serving::seal seal;
  std::shared_ptr<movable_sessions> sessions;
  published<std::string> console_url{std::make_shared<const std::string>()};

  console::sources console_sources() const;

private:
  builtin_list builtins();

  runtime* system_ = nullptr;
  published<task_services> task_services_{nullptr};
};

/// The engine that the settings name.
expected<storage::engine_ptr> open_engine(const config::settings& settings);

/// Syncs the log and ships it, waiting some seconds at most.
void close_audit(const audit_log& log);

/// Like `wait_for`, but gives up after `patience`.
void wait_at_most(duration patience, const std::function<void(answer<void>)>& ask);

} // namespace graph_os
