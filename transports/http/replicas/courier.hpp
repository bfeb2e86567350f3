#pragma once

#include "actors/runtime/published.hpp"
#include "actors/session/seal.hpp"
#include "transports/http/envelope.hpp"
#include "transports/http/replicas/roster.hpp"
#include "transports/http/routing/route.hpp"
#include "transports/upstream/http/client.hpp"

namespace graph_os::http::replicas {

/// A client's request that another replica has to serve.
struct errand {
  request asked;
  posted body;

  /// With its `?`, or empty.
  std::string query;
};

/// How an attempt to forward ended. Unless it is `answered`, nothing ran and nothing was sent to
/// the client.
enum class delivery : uint8_t { answered, moved, unreachable };

/// Takes requests to other replicas, with the caller's own token, and relays what they answer.
class courier : public std::enable_shared_from_this<courier> {
public:
  /// It may block.
  courier(runtime& system, serving::seal seal, published<contact_list> contacts);

  /// From any thread. A request that may have arrived is never sent again: if its answer is lost,
  /// the client hears that it may have run.
  void forward(contact to, std::shared_ptr<const errand> job, callback<delivery> ended);

private:
  class hop;

  runtime& system_;
  upstream::http::client& client_;
  serving::seal seal_;
  published<contact_list> contacts_;

  /// When each replica was last asked for a proof that it then gave. On the client's strand.
  std::map<std::string, instant> proved_;
};

} // namespace graph_os::http::replicas
