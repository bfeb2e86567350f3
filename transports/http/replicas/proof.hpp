#pragma once

#include "actors/session/seal.hpp"
#include "transports/http/server/server.hpp"

/// An address may have passed to another program, so a replica shows that it is the one meant.
namespace graph_os::http::replicas {

/// In a request it is `<process> <nonce>`, and in the response the nonce as that process seals it.
inline constexpr const char* replica_header = "Graph-Os-Replica";

/// Says that nothing ran: with a proof because the session has moved, and without one because the
/// process that was meant does not serve here.
inline constexpr int misdirected = 421;

/// A request with a token goes only to a replica that has proved itself within this time.
inline constexpr duration proof_lifetime = std::chrono::seconds{1};

inline bool is_forwarded(const exchange& http) {
  return !http.header(replica_header).empty();
}

/// The header line that asks `process` for its proof.
std::string challenge_line(std::string_view process, std::string_view nonce);

bool proves(const serving::seal& seal, std::string_view proof, std::string_view process,
            std::string_view nonce);

/// Adds the proof to the answer to each request that is meant for this process, and turns away
/// those meant for another. It grants nothing: `router` checks all as for any client.
class doorkeeper final : public request_handler {
public:
  doorkeeper(runtime& system, serving::seal seal, std::shared_ptr<request_handler> router)
      : system_{system}, seal_{std::move(seal)}, router_{std::move(router)} {}

  void handle(const exchange_ptr& http) override;
  std::string principal_of(std::string_view authorization) const override {
    return router_->principal_of(authorization);
  }

  /// Turns every replica away from now on. After the time that it gives, none has a request on its
  /// way, which closing the connections would leave in doubt.
  instant close();

private:
  runtime& system_;
  serving::seal seal_;
  std::shared_ptr<request_handler> router_;
  std::atomic<bool> closed_ = false;
  std::atomic<instant> last_proof_;
};

} // namespace graph_os::http::replicas
