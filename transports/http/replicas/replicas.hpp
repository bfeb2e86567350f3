#pragma once

#include "actors/session/seal.hpp"
#include "actors/storage/storage.hpp"
#include "config/secrets/secrets.hpp"
#include "transports/http/replica_set.hpp"

/// Lets any replica serve any request.
namespace graph_os::http::replicas {

/// Whether these settings make a network service on a shared engine.
bool is_replica(const config::settings& settings);

/// With the key that replicas share, or for any other process a key of its own. It blocks, and an
/// error names the setting.
expected<serving::seal> make_seal(const config::settings& settings, const config::secrets& secrets,
                                  const storage::engine& engine);

/// `seal` is that of `sessions`. Null unless `is_replica`.
std::shared_ptr<replica_set> start(runtime& system, const config::settings& settings,
                                   storage::engine_ptr engine, const serving::seal& seal,
                                   std::shared_ptr<movable_sessions> sessions);

} // namespace graph_os::http::replicas
