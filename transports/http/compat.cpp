#include "transports/http/compat.hpp"

#include "config/base/text.hpp"
#include "transports/http/openapi.hpp"
#include "transports/http/plain_call.hpp"
#include "transports/http/routing/body.hpp"

namespace graph_os::http {
namespace {

using tool_view = std::function<std::string(const request&, std::span<const tool_record* const>)>;

/// Answers with a document about the tools that the caller may call, or those of one `server`.
route tool_document(std::string path, runtime& system, const catalog_actor& catalog,
                    const tool_view& render) {
  auto answer_from = [render](const request& asked, const catalog_snapshot& snapshot) {
    auto tools = snapshot.callable_tools(*asked.caller);
    if (auto server = asked.http->parameter("server"); !server.empty())
      std::erase_if(tools, [&](const auto* tool) { return tool->server != server; });
    asked.http->respond(200, render(asked, tools));
  };
  return {"GET", std::move(path), open_to::token, [&system, catalog, answer_from](request asked) {
            catalog.send(await_listings{
                await_listings::of::fleet, asked.caller, "",
                [&system, asked, answer_from](const expected<snapshot_ptr>& snapshot) {
                  if (!snapshot)
                    return refuse(*asked.http, 503, snapshot.error().message);
                  system.run_blocking([=] { answer_from(asked, **snapshot); });
                }});
          }};
}

} // namespace

route_list sse_routes(runtime& system, const site& names, const transport_actor& transport) {
  auto open = [transport,
               endpoint = names.base_path() + "/api/mcp/messages?sessionId="](request asked) {
    if (takes_stream(*asked.http))
      transport.send(begin_sse_session{std::move(asked), endpoint});
  };
  auto post = [transport](request asked, std::string body) {
    auto id = asked.http->parameter("sessionId");
    if (id.empty())
      return refuse(*asked.http, 400, "post to the URL that the stream's endpoint event gave");
    auto message = rpc::parse(std::move(body), wire::duplicate_keys::refuse);
    if (!message)
      return send_failure(*asked.http, 400, message.error().id, message.error().cause);
    transport.send(post_to_sse_session{std::move(asked), std::move(id), std::move(*message)});
  };
  return {{"GET", "/api/mcp/sse", open_to::token, open},
          {"POST", "/api/mcp/messages", open_to::token,
           [&system, post](request asked) { with_json_body(system, std::move(asked), post); }}};
}

route_list json_routes(runtime& system, const site& names,
                       const std::shared_ptr<session_source>& sessions,
                       const catalog_actor& catalog) {
  auto list = [](const request&, std::span<const tool_record* const> tools) {
    std::vector<std::string_view> listed;
    for (const auto* tool : tools)
      listed.emplace_back(tool->listed);
    return wire::writer{}.raw("tools", wire::array_of(listed)).finish();
  };
  auto describe = [names](const request& asked, std::span<const tool_record* const> tools) {
    return openapi_document(names.base_url(asked.http->header("Host")), tools);
  };
  return {tool_document("/api/mcp/tools", system, catalog, list),
          tool_document("/api/mcp/openapi.json", system, catalog, describe),
          plain_call_route("/api/mcp/tools/*", channel::compat, system, sessions)};
}

} // namespace graph_os::http
