#pragma once

#include <unordered_map>

#include "actors/session/arguments.hpp"
#include "actors/session/call.hpp"
#include "actors/session/gate.hpp"
#include "actors/session/input.hpp"
#include "actors/session/keeping.hpp"
#include "actors/session/rate_limiter.hpp"
#include "actors/session/subscribers.hpp"

namespace graph_os::serving {

/// What all sessions of a process have in common.
struct commons : session_services {
  explicit commons(session_services services)
      : session_services{std::move(services)}, limiter{settings->rate_limit_per_second} {}

  rate_limiter limiter;

  /// The source of the numbers of calls and tickets.
  std::atomic<uint64_t> numbers = 1;

  allowance argument_values{room_for_values(*settings)};

  /// For the requests whose forms stay open after their calls have ended.
  allowance overdue_forms{64 << 20};
};

/// What a session still knows after its actor was restarted.
struct session_memory {
  /// The hash of the session's id; empty for a member of the pool.
  std::string hash;
  size_t pool_index = 0;

  /// Set by `initialize`.
  std::optional<client_profile> client;
  mounted_tools mounted;
  stream_ptr stream;
  caller_ptr stream_caller;

  /// The entries that may hold a connection for this session alone.
  std::vector<server_actor> private_servers;

  /// Null unless another replica may carry the session on.
  std::unique_ptr<kept_session> kept;
};

/// The session actor: takes a client's messages, and keeps its requests until they are answered.
/// Each method's steps are in a file of their own.
class session : public actor_state<session_actor> {
public:
  static constexpr std::string_view kind = "session";

  session(actor_context context, std::shared_ptr<commons> shared,
          std::shared_ptr<session_memory> memory);

  void handle(from_client& incoming);
  void handle(open_stream& opened);
  void handle(stream_closed& closed);
  void handle(end_session& ending);
  void handle(run_stage& stage);

  commons& services() const { return *shared_; }
  const config::settings& settings() const { return *shared_->settings; }
  session_memory& memory() const { return *memory_; }

  call* find_call(uint64_t number);
  void cancel(call& target);

  /// Sends the response, if the call has a request that waits for one.
  void respond(call& target, const mcp::outcome& ending);

  /// Whether this principal has more in flight here than is allowed.
  bool overloaded(const caller& who) const;

  open_forms forms{*this};
  client_input input{*this};
  serving::subscribers subscribers{*this};

private:
  struct load {
    size_t calls = 0;
    size_t bytes = 0;
  };

  std::expected<client_profile, rpc::failure> profile_for(const rpc::message& request);
  void take_request(from_client& incoming);
  void start(from_client& incoming, client_profile client, std::unique_ptr<run_stage> stage);
  void take_notification(const rpc::message& notice);
  step<bool> serve(call& current);
  void forget(uint64_t number);

  std::shared_ptr<commons> shared_;
  std::shared_ptr<session_memory> memory_;
  std::unordered_map<std::string, load> loads_;
  std::unordered_map<uint64_t, std::unique_ptr<call>> calls_;
  std::vector<uint64_t> finished_;
  std::vector<answer<void>> ending_;
};

} // namespace graph_os::serving
