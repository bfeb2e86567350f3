#pragma once

#include <array>

#include "actors/session/call.hpp"
#include "actors/session/resource_uris.hpp"

namespace graph_os::serving {

/// The lists whose changes a client can hear of.
enum class topic : uint8_t { tools, prompts, resources };

struct topic_names {
  topic id;
  std::string_view filter_key;
  std::string_view notification;
};

inline constexpr std::array<topic_names, 3> topics{{
    {topic::tools, "toolsListChanged", "notifications/tools/list_changed"},
    {topic::prompts, "promptsListChanged", "notifications/prompts/list_changed"},
    {topic::resources, "resourcesListChanged", "notifications/resources/list_changed"},
}};

/// For one subscriber.
inline constexpr size_t most_watches = 1000;

/// A subscription to one resource at its child, which ends when this is destroyed.
struct resource_watch {
  server_actor server;
  std::string own_uri;
  std::shared_ptr<child_observer> observer;

  resource_watch() = default;
  resource_watch(const resource_watch&) = delete;
  ~resource_watch() { server.send(unwatch_resource{own_uri, observer}); }
};

/// An older client's session, or one `subscriptions/listen`.
struct subscriber {
  /// The number of the listening call; 0 for the session.
  uint64_t number = 0;
  caller_ptr caller;

  /// Null while nothing can be sent. Changes of lists are then told when it is there.
  stream_ptr stream;

  /// The `_meta` of each notification; empty for the session.
  std::string tag;

  /// For each topic that is followed, a digest of the list as this client knows it.
  std::array<std::optional<size_t>, topics.size()> known;

  /// By the client's URI.
  std::map<std::string, resource_watch> watches;
  answer<void> removed;
};

/// Tells clients what belongs to no request, and of a changed list only when it changed for them.
class subscribers {
public:
  explicit subscribers(session& owner) : owner_{owner} {}

  subscriber& of_session() { return all_[0]; }
  void start_session(const call& initialize);

  /// Takes up the session's stream as its memory has it.
  void attach_session();

  /// A session hears of prompts and resources only once it has listed them.
  void listed(const call& current, topic about);

  /// Without a stream of its own, the session hears this on the stream of the call.
  void mounts_changed(const call& current);

  /// Takes a child's log messages and requests for roots between calls. Null in 2026-07-28.
  std::weak_ptr<child_observer> log_observer(const call& current);

  subscriber& add(const call& listening);
  void follow(subscriber& listener, topic about, const catalog_snapshot& catalog);
  void watch(subscriber& listener, const located_resource& resource, connection_owner whose,
             answer<mcp::outcome> reply);

  /// Sends the acknowledgement, and from then on the notifications.
  void acknowledge(const call& listening, std::string_view granted, answer<void> removed);
  void remove(uint64_t number);

  /// Sends each acknowledged `subscriptions/listen` its result, and ends every watch.
  void end_all();

private:
  size_t digest(const subscriber& listener, topic about, const catalog_snapshot& catalog) const;
  void tell_changes(subscriber& listener, const stream_ptr& stream);
  void follow_catalog();

  session& owner_;
  std::map<uint64_t, subscriber> all_;
  std::shared_ptr<child_observer> log_observer_;
  std::optional<published<catalog_snapshot>::subscription> catalog_watch_;
};

} // namespace graph_os::serving
