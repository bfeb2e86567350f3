#pragma once

#include "transports/http/console/console.hpp"

namespace graph_os::console {

/// The console of the person at the terminal, on loopback. A link signs one browser in, once.
class local_console {
public:
  virtual ~local_console() = default;

  /// A fresh link, good for ten minutes. The one before it lapses.
  virtual std::string new_link() = 0;
};

/// Serves `from` as `person`, until the result is destroyed. Port 0 picks a free one.
expected<std::unique_ptr<local_console>> start_local(const sources& from,
                                                     const approvals_actor& approvals,
                                                     caller person, uint16_t port);

/// The URL of a local console that is running on this state folder; empty if none is. Blocks.
std::string running_local_url(const std::filesystem::path& state_folder);

} // namespace graph_os::console
