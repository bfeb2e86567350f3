#pragma once

#include "actors/fleet/connection/start.hpp"
#include "actors/fleet/file_watch.hpp"
#include "actors/fleet/fleet.hpp"
#include "actors/fleet/listing/cache.hpp"
#include "actors/fleet/seating.hpp"

namespace graph_os::fleet {

using entry_ptr = std::shared_ptr<const config::child_entry>;

/// Entries by name, each with what is known of its child.
using roster = std::map<std::string, std::pair<entry_ptr, child_view>>;

/// The entries of `catalog` with their cached listings, but for those that are `known`. Blocks.
roster roster_of(config::fleet_catalog catalog, const listing_cache& cache, const roster& known);

/// What the supervisor is started with.
struct supervisor_setup {
  config::settings values;
  std::shared_ptr<const connection_services> services;
  audit_actor audit;

  published<fleet_state> state;

  /// What it starts from. It keeps this up to date, so that a restart loses no reload or listing.
  published<roster> last_roster;
  bool follows_catalog_file = true;
};

/// The actor that keeps one actor for each entry of the catalog file.
class supervisor : public actor_state<fleet_actor> {
public:
  static constexpr std::string_view kind = "fleet";

  supervisor(actor_context context, std::shared_ptr<const supervisor_setup> setup);
  ~supervisor();

  void handle(report_fleet& ask);
  void handle(reload_fleet& ask);
  void handle(stop_fleet& stop);

private:
  struct member {
    published<config::child_entry> entry;
    published<child_view> view;

    /// Unset for an entry that is disabled or faulty.
    server_actor server;
    published<child_view>::subscription view_changes;

    /// What the cache holds.
    child_view stored;
  };

  void watch_file();
  void reload();
  void reloaded(expected<roster> entries, std::vector<answer<void>> askers);
  std::string apply(roster entries, bool retry_failed);
  void add(entry_ptr entry, child_view cached);
  void dismiss(const member& leaving, bool drain);
  void publish_soon();
  void publish();
  void store_listings();
  void answer_if_stopped();

  std::shared_ptr<const supervisor_setup> setup_;
  listing_cache cache_;
  seating seating_;
  std::map<std::string, member> members_;
  bool publishing_soon_ = false;
  instant rested_at_;
  timer rest_;
  bool storing_ = false;

  std::shared_ptr<file_watch> file_watch_;
  timer quiet_period_;
  bool reloading_ = false;
  bool reload_again_ = false;
  std::vector<answer<void>> awaiting_reload_;
  std::string catalog_problem_;

  /// The actors of entries that are gone, until their children are.
  std::vector<server_actor> leaving_;
  bool stopping_ = false;
  std::vector<answer<void>> awaiting_stop_;
};

} // namespace graph_os::fleet
