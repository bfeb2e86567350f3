#pragma once

#include "actors/protocol/message.hpp"
#include "actors/runtime/runtime.hpp"
#include "transports/http/routing/route.hpp"

namespace graph_os::http {

/// The body, or nothing after a 415 for one that is not declared as JSON. An empty one needs no
/// declaration.
std::optional<std::string> take_json_body(exchange& http);

/// Calls `use(request, body)`: at once, or off the loop when the body is large.
template <class F>
void with_json_body(runtime& system, request asked, const F& use) {
  auto body = take_json_body(*asked.http);
  if (!body)
    return;
  if (body->size() <= rpc::large_text)
    return use(std::move(asked), std::move(*body));
  system.run_blocking([use, asked = std::move(asked), body = std::move(*body)]() mutable {
    use(std::move(asked), std::move(body));
  });
}

} // namespace graph_os::http
