#pragma once

#include "actors/runtime/published.hpp"
#include "actors/runtime/runtime.hpp"
#include "transports/http/replicas/address.hpp"
#include "transports/http/replicas/roster.hpp"

namespace graph_os::http::replicas {

struct join_replicas {
  contact self;
  answer<void> joined;
};

struct leave_replicas {
  answer<void> left;
};

/// A new session is at home here.
struct open_record {
  std::string id;
  std::string owner;
};

/// A record that cannot be written now is written when the engine is back.
struct write_record {
  std::string id;
  std::string record;
  answer<void> written;
};

struct delete_record {
  std::string id;
  answer<void> deleted;
};

struct locate_home {
  inquiry wanted;
  answer<whereabouts> found;
};

/// From now on, `moved` gets the id of each session that turns out to have another home.
struct report_moves {
  std::function<void(std::string)> moved;
};

/// Works the roster on a thread of its own, and beats.
using directory_actor = actor<join_replicas, leave_replicas, open_record, write_record,
                              delete_record, locate_home, report_moves>;

/// What the directory still knows after its actor was restarted.
struct directory_memory {
  replicas::roster roster;
  listener_keys keys;

  /// For any thread.
  published<contact_list> contacts;
  std::function<void(std::string)> moved;
};

directory_actor start_directory(runtime& system, std::shared_ptr<directory_memory> memory);

} // namespace graph_os::http::replicas
