#pragma once

#include "actors/interfaces/session.hpp"
#include "actors/runtime/runtime.hpp"
#include "transports/http/routing/route.hpp"

namespace graph_os::http {

/// A POST that calls the tool which the `*` of `path` names. The body is the arguments and the
/// answer is the tool result. It goes the one call path, as a sessionless request of a client that
/// can be asked nothing.
route plain_call_route(std::string path, std::string_view channel, runtime& system,
                       std::shared_ptr<session_source> sessions);

} // namespace graph_os::http
