#include "actors/fleet/supervisor.hpp"

#include <fmt/format.h>
#include <utility>

#include "actors/breaker/breaker.hpp"
#include "actors/fleet/masking.hpp"
#include "actors/fleet/server/start.hpp"
#include "config/base/log.hpp"

namespace graph_os::fleet {
namespace {

// Editors save in several steps, between which the file may be missing or half written.
constexpr std::chrono::milliseconds quiet_before_reload{200};
constexpr size_t entries_a_millisecond_of_rest = 16;

void warn_about(const config::child_entry& entry) {
  if (!entry.problem.empty())
    log::warning("fleet entry \"{}\" is not used: {}", entry.name, entry.problem);
  for (const auto& warning : entry.warnings)
    log::warning("fleet entry \"{}\": {}", entry.name, warning);
}

server_status status_without_actor(const config::child_entry& entry) {
  return {.server = entry.name,
          .state = entry.usable()   ? "restarting"
                   : entry.disabled ? "disabled"
                                    : "invalid",
          .breaker = "closed",
          .transport = std::string{to_string(entry.transport)},
          .last_error = entry.problem};
}

/// Resolving a secret adds it to the mask. One job, so that a slow Vault holds one thread.
void mask_in_background(runtime& system, config::secrets_ptr source,
                        std::set<std::string> references) {
  if (!references.empty())
    system.run_blocking([source = std::move(source), references = std::move(references)] {
      for (const auto& reference : references)
        std::ignore = source->resolve(reference);
    });
}

} // namespace

roster roster_of(config::fleet_catalog catalog, const listing_cache& cache, const roster& known) {
  roster entries;
  for (auto& entry : catalog.entries) {
    auto old = known.find(entry.name);
    bool running = old != known.end() && old->second.first->usable();
    auto view = entry.usable() && !running ? cache.load(launch_key(entry)) : child_view{};
    auto& place = entries[entry.name];
    place = {std::make_shared<const config::child_entry>(std::move(entry)), std::move(view)};
  }
  return entries;
}

supervisor::supervisor(actor_context context, std::shared_ptr<const supervisor_setup> setup)
    : actor_state{std::move(context)},
      setup_{std::move(setup)},
      cache_{setup_->values.state_folder},
      seating_{*this, {setup_->values.mcp_max_connections, setup_->values.mcp_max_starts}} {
  apply(*setup_->last_roster.get(), false);
  if (setup_->follows_catalog_file)
    watch_file();
}

// A call in flight finishes if its caller still holds the address of the entry's actor.
supervisor::~supervisor() {
  for (const auto& [name, one] : members_)
    one.server.send(stop_server{.drain = true});
}

void supervisor::watch_file() {
  auto watch = file_watch::start(system(), setup_->values.mcp_config, listener<>([this] {
                                   quiet_period_ = after(quiet_before_reload, [this] { reload(); });
                                 }));
  if (!watch)
    return log::warning("changes of the fleet catalog will need a SIGHUP: inotify: {}",
                        watch.error().message);
  file_watch_ = std::move(*watch);
  // This aims the watch, and catches a change since the file was read.
  reload();
}

void supervisor::handle(reload_fleet& ask) {
  awaiting_reload_.push_back(std::move(ask.reply));
  reload();
}

void supervisor::reload() {
  reload_again_ = std::exchange(reloading_, true);
  if (reload_again_)
    return;
  off_loop<roster>(
      [setup = setup_, watch = file_watch_, cache = cache_] {
        if (watch)
          watch->aim();
        return config::load_catalog(setup->values).transform([&](config::fleet_catalog catalog) {
          mask_local_secrets(catalog, setup->values, *setup->services->secrets);
          return roster_of(std::move(catalog), cache, *setup->last_roster.get());
        });
      },
      [this, askers = std::exchange(awaiting_reload_, {})](expected<roster> entries) mutable {
        reloading_ = false;
        reloaded(std::move(entries), std::move(askers));
        if (reload_again_)
          reload();
      });
}

void supervisor::reloaded(expected<roster> entries, std::vector<answer<void>> askers) {
  if (stopping_)
    return;
  auto problem_before = std::exchange(catalog_problem_, entries ? "" : entries.error().message);
  auto detail = entries ? apply(std::move(*entries), !askers.empty()) : catalog_problem_;
  if (askers.empty() && catalog_problem_ == problem_before && (!entries || detail.empty()))
    return;
  if (detail.empty())
    detail = "no change";
  if (entries)
    log::info("the fleet catalog was reloaded: {}", detail);
  else
    log::error("the fleet catalog was not reloaded, and the fleet stays as it is: {}", detail);
  auto record = std::make_shared<audit_record>();
  record->event = "reload";
  record->outcome = entries ? "ok" : "failed";
  record->detail = detail;
  setup_->audit.send(append_record{std::move(record)});
  for (auto& asker : askers)
    asker.deliver(entries ? expected<void>{} : fail("{}", detail));
}

/// Returns what has changed, in words.
std::string supervisor::apply(roster entries, bool retry_failed) {
  std::vector<std::string> changes;
  std::erase_if(members_, [&](const auto& one) {
    if (entries.contains(one.first))
      return false;
    changes.push_back("removed " + one.first);
    dismiss(one.second, true);
    return true;
  });
  std::set<std::string> in_vault;
  for (auto& [name, known] : entries) {
    auto& [entry, view] = known;
    auto old = members_.find(name);
    bool changed = old == members_.end() || *old->second.entry.get() != *entry;
    if (changed) {
      changes.push_back((old == members_.end() ? "added " : "changed ") + name);
      warn_about(*entry);
    }
    if (entry->usable() && (changed || retry_failed))
      for (auto& reference : vault_references(*entry))
        in_vault.insert(std::move(reference));
    if (old != members_.end() && old->second.server && entry->usable()) {
      if (changed || retry_failed)
        old->second.entry.set(changed ? entry : old->second.entry.get());
    } else if (changed) {
      if (old != members_.end())
        dismiss(members_.extract(old).mapped(), true);
      add(entry, std::move(view));
    }
  }
  mask_in_background(system(), setup_->services->secrets, std::move(in_vault));
  if (!changes.empty())
    publish();
  return fmt::format("{}", fmt::join(changes, ", "));
}

void supervisor::add(entry_ptr entry, child_view cached) {
  cached.starting = entry->usable() && !cached.listing;
  member added{.entry = published{entry},
               .view = published{std::make_shared<const child_view>(cached)},
               .stored = cached};
  if (entry->usable()) {
    added.view_changes = added.view.watch(listener<>([this] { publish_soon(); }));
    added.server = start_server(
        system(),
        {.entry = added.entry,
         .view = added.view,
         .stop_when_idle = setup_->values.mcp_transport != config::transport::stdio,
         .request_seat =
             listener<seat_request>([this](seat_request ask) { seating_.request(std::move(ask)); }),
         .start_connection =
             [&system = system(), services = setup_->services](connection_setup setup) {
               return start_connection(system, services, std::move(setup));
             },
         .start_breaker = [&system = system()](
                              circuit_limits limits) { return start_breaker(system, limits); }});
  }
  members_.emplace(entry->name, std::move(added));
}

void supervisor::dismiss(const member& leaving, bool drain) {
  if (!leaving.server)
    return;
  // So that a restart of the entry's actor starts no child.
  auto disabled = std::make_shared<config::child_entry>(*leaving.entry.get());
  disabled->disabled = true;
  leaving.entry.set(std::move(disabled));
  leaving_.push_back(leaving.server);
  leaving.server.send(
      stop_server{drain, then<void>([this, server = leaving.server](expected<void>) {
                    std::erase(leaving_, server);
                    answer_if_stopped();
                  })});
}

// Publishing takes time in proportion to the fleet, and so does the rest after it. Otherwise the
// first listings of a large fleet would take quadratic time.
void supervisor::publish_soon() {
  if (std::exchange(publishing_soon_, true))
    return;
  auto publish_now = [this] {
    publishing_soon_ = false;
    if (!stopping_)
      publish();
    store_listings();
    rested_at_ = now() + std::chrono::milliseconds{members_.size() / entries_a_millisecond_of_rest};
  };
  if (now() < rested_at_)
    rest_ = after(rested_at_ - now(), publish_now);
  else
    later(publish_now);
}

void supervisor::publish() {
  auto state = std::make_shared<fleet_state>();
  auto known = std::make_shared<roster>();
  for (const auto& [name, one] : members_) {
    auto entry = one.entry.get();
    auto view = one.view.get();
    auto problem = entry->usable()   ? view->problem
                   : entry->disabled ? "it is disabled"
                                     : entry->problem;
    state->push_back(
        {entry, one.server, view->listing, view->starting, problem, view->resources_changed});
    known->emplace(name, std::pair{entry, *view});
  }
  setup_->last_roster.set(std::move(known));
  setup_->state.set(std::move(state));
}

// One batch at a time, so that an older listing never overwrites a newer one.
void supervisor::store_listings() {
  if (storing_)
    return;
  std::vector<child_view> changed;
  std::set<std::string> keys;
  for (auto& [name, one] : members_) {
    auto view = one.view.get();
    keys.insert(view->key);
    if (view->listing && view->revision &&
        std::tie(view->listing, view->revision, view->key) !=
            std::tie(one.stored.listing, one.stored.revision, one.stored.key))
      changed.push_back(one.stored = *view);
  }
  storing_ = !changed.empty();
  if (!storing_)
    return answer_if_stopped();
  off_loop<void>(
      [cache = cache_, changed = std::move(changed), keys = std::move(keys)]() -> expected<void> {
        for (const auto& view : changed)
          if (auto stored = cache.store(view); !stored)
            return stored;
        cache.prune(keys);
        return {};
      },
      [this](expected<void> stored) {
        if (!stored)
          log::warning("the catalog cache was not written: {}", stored.error().message);
        storing_ = false;
        if (stopping_ || !publishing_soon_)
          store_listings();
      });
}

void supervisor::handle(report_fleet& ask) {
  // The last answer to arrive lets go of the report, which is then whole.
  struct gathering {
    fleet_report report;
    answer<fleet_report> reply;
    ~gathering() { reply.deliver(std::move(report)); }
  };
  auto all = std::make_shared<gathering>();
  all->reply = std::move(ask.reply);
  all->report.catalog_problem = catalog_problem_;
  auto& statuses = all->report.servers;
  statuses.reserve(members_.size());
  for (const auto& [name, one] : members_) {
    auto* place = &statuses.emplace_back(status_without_actor(*one.entry.get()));
    one.server.send(describe_server{[all, place](expected<server_status> status) {
      if (status)
        *place = std::move(*status);
    }});
  }
}

void supervisor::handle(stop_fleet& stop) {
  awaiting_stop_.push_back(std::move(stop.stopped));
  if (!std::exchange(stopping_, true)) {
    setup_->last_roster.set(std::make_shared<const roster>());
    for (const auto& server : leaving_)
      server.send(stop_server{});
    for (const auto& [name, one] : members_)
      dismiss(one, false);
  }
  store_listings();
}

void supervisor::answer_if_stopped() {
  if (leaving_.empty() && !storing_)
    for (auto& waiter : std::exchange(awaiting_stop_, {}))
      waiter.deliver({});
}

} // namespace graph_os::fleet
