#pragma once

#include <functional>
#include <memory>

namespace graph_os::http {

class peer;

/// A function that has RESTinio speak HTTP on a new connection. Call it in that connection's turn.
std::function<void(const std::shared_ptr<peer>&)> make_protocol();

} // namespace graph_os::http
