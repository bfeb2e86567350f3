#pragma once

#include "config/identity/process_identity.hpp"
#include "transports/stdio/duplex.hpp"

namespace graph_os::stdio {

struct lines_arrived {
  std::vector<line_reader::line> lines;
};

/// Gives the requests in flight `grace` to finish, ends the session, and writes what is left.
struct drain {
  duration grace;
  answer<void> drained;
};

/// Feeds one session from a local client's lines.
using transport_actor = actor<lines_arrived, drain>;

/// `client_left` runs, on the loop, when the client closes either end.
transport_actor start_stdio(runtime& system, const config::settings& settings,
                            std::shared_ptr<duplex> client,
                            std::shared_ptr<const config::process_identity> identity,
                            session_actor session,
                            std::function<void(const transport_actor&)> client_left);

} // namespace graph_os::stdio
