#include "actors/catalog/catalog.hpp"

#include <list>
#include <utility>

#include "actors/catalog/embedder.hpp"
#include "actors/catalog/names.hpp"
#include "actors/catalog/stocker.hpp"
#include "actors/runtime/spawn.hpp"

namespace graph_os {
namespace cataloguing {
namespace {

using namespace std::chrono_literals;

constexpr auto fleet_patience = 5s;
constexpr size_t max_waiters = 10'000;

/// `graph-os pins accept` runs in another process, so held tools are looked at this often.
constexpr auto pin_check_interval = 500ms;
constexpr auto pin_retry_interval = 5s;
constexpr auto vectors_retry_interval = 30s;

class catalog_state : public actor_state<catalog_actor> {
public:
  static constexpr std::string_view kind = "catalog";

  catalog_state(actor_context context, published<fleet_state> fleet,
                published<catalog_snapshot> snapshots, std::shared_ptr<stocker> maker)
      : actor_state{std::move(context)},
        fleet_{std::move(fleet)},
        snapshots_{std::move(snapshots)},
        stocker_{std::move(maker)},
        current_{std::static_pointer_cast<const snapshot>(snapshots_.get())},
        watching_{fleet_.watch(listener([this] { rebuild(); }))} {
    rebuild();
  }

  void handle(await_listings& request) {
    if (!must_wait(request) || waiters_.size() == max_waiters)
      return request.reply.deliver(current_);
    auto limit = patience_for(request);
    auto added = waiters_.insert(waiters_.end(), waiter{std::move(request)});
    added->deadline = after(limit, [this, added] { give_up(added); });
  }

private:
  struct waiter {
    await_listings request;
    timer deadline;
  };

  /// One build runs at a time, and takes in all the changes that came during the one before.
  void rebuild() {
    stale_ = building_;
    if (std::exchange(building_, true))
      return;
    auto build = [maker = stocker_, earlier = current_, fleet = fleet_.get()] {
      return std::make_shared<const snapshot>(fleet, maker->restock(earlier->tools(), *fleet),
                                              earlier->vectors());
    };
    off_loop<std::shared_ptr<const snapshot>>(build, [this](auto built) {
      building_ = false;
      if (built)
        publish(std::move(*built));
      plan_pin_check(!built);
      if (stale_)
        rebuild();
    });
  }

  void publish(std::shared_ptr<const snapshot> built) {
    bool restocked = built->tools() != current_->tools();
    if (restocked || built->fleet() != current_->fleet()) {
      snapshots_.set(built);
      // Freeing thousands of tools takes too long for the loop.
      system().run_blocking([old = std::exchange(current_, std::move(built))] {});
    }
    if (current_->vectors() && current_->tools() != embedded_.lock())
      fill_vectors();
    waiters_.remove_if([this](waiter& waiting) {
      if (!must_wait(waiting.request))
        waiting.request.reply.deliver(current_);
      return !waiting.request.reply;
    });
  }

  void plan_pin_check(bool failed) {
    bool held = false;
    for (const auto& owner : current_->tools()->shelves) {
      held = held || owner->held_since.has_value();
      failed = failed || !owner->pin_problem.empty();
    }
    pin_check_ = {};
    if (held || failed)
      pin_check_ =
          after(failed ? pin_retry_interval : duration{pin_check_interval}, [this] { rebuild(); });
  }

  void fill_vectors() {
    if (std::exchange(filling_, true))
      return;
    embedded_ = current_->tools();
    auto fill = [from = current_] { return from->vectors()->fill(*from->tools()); };
    off_loop<bool>(fill, [this](const expected<bool>& more) {
      auto go_on = [this, more] {
        filling_ = false;
        if (more.value_or(true) || current_->tools() != embedded_.lock())
          fill_vectors();
      };
      if (more)
        return go_on();
      log::warning("EMBEDDINGS_URL gave no vectors for the tools: {}", more.error().message);
      fill_retry_ = after(vectors_retry_interval, go_on);
    });
  }

  bool concerns(const await_listings& request, const server_record& server) const {
    if (request.caller && !server.visible_to(*request.caller))
      return false;
    if (request.children == await_listings::of::owner)
      return could_own(*server.entry, request.name);
    if (!server.listing && overdue_.contains(server.entry->name))
      return false;
    return request.children == await_listings::of::fleet ||
           stocker_->policy().may_always_list(*server.entry);
  }

  bool has_arrived(const await_listings& request) const {
    auto prompts = current_->prompts(*request.caller);
    return current_->find_tool(*request.caller, request.name) != nullptr ||
           std::any_of(prompts.begin(), prompts.end(),
                       [&](const auto* prompt) { return prompt->name == request.name; });
  }

  bool must_wait(const await_listings& request) const {
    const auto& awaited = current_->awaited();
    return std::any_of(awaited.begin(), awaited.end(),
                       [&](const auto* server) { return concerns(request, *server); }) &&
           (request.children != await_listings::of::owner || !has_arrived(request));
  }

  duration patience_for(const await_listings& request) const {
    duration longest = fleet_patience;
    for (const auto* server : current_->awaited())
      if (request.children == await_listings::of::owner && concerns(request, *server))
        longest = std::max(longest, server->entry->initialization_timeout);
    return longest;
  }

  void give_up(std::list<waiter>::iterator late) {
    for (const auto* server : current_->awaited())
      if (concerns(late->request, *server))
        overdue_.insert(server->entry->name);
    late->request.reply.deliver(current_);
    waiters_.erase(late);
  }

  published<fleet_state> fleet_;
  published<catalog_snapshot> snapshots_;
  std::shared_ptr<stocker> stocker_;
  std::shared_ptr<const snapshot> current_;
  published<fleet_state>::subscription watching_;
  bool building_ = false;
  bool stale_ = false;
  timer pin_check_;

  std::list<waiter> waiters_;

  /// Children that have let a wait run out. Only calls to their own tools wait for them again.
  std::set<std::string> overdue_;

  std::weak_ptr<const stock> embedded_;
  bool filling_ = false;
  timer fill_retry_;
};

} // namespace
} // namespace cataloguing

catalog_service start_catalog(runtime& system, const config::settings& settings,
                              builtin_list builtins, published<fleet_state> fleet,
                              storage::engine_ptr engine, audit_actor audit,
                              config::secrets_ptr secrets) {
  using namespace cataloguing;
  tool_policy policy{settings.mcp_always_load, settings.mcp_always_load_tools,
                     settings.preapproved_tools};
  auto own = shelve(std::make_shared<const builtin_list>(std::move(builtins)), policy);
  auto vectors = settings.embeddings_url.empty() || !secrets
                     ? nullptr
                     : std::make_shared<embedder>(system, settings, std::move(secrets), engine);
  published<catalog_snapshot> snapshots{std::make_shared<const snapshot>(
      fleet.get(), std::make_shared<const stock>(std::vector{own}), std::move(vectors))};
  auto record = [audit](audit_record change) {
    audit.send(append_record{std::make_shared<const audit_record>(std::move(change))});
  };
  auto maker = std::make_shared<stocker>(std::move(policy), std::move(engine), record,
                                         settings.actor_catalog_pool);
  return {spawn<catalog_state>(system, placement::loop, fleet, snapshots, maker), snapshots};
}

} // namespace graph_os
