// Prompts, and the completion of their arguments and of resource templates.

#include "actors/session/children.hpp"
#include "actors/session/methods.hpp"
#include "actors/session/session.hpp"
#include "config/base/text.hpp"

namespace graph_os::serving {
namespace {

constexpr size_t prompts_per_page = 500;

const prompt_record* visible_prompt(const call& current, std::string_view name) {
  for (const auto* prompt : current.catalog->prompts(current.who()))
    if (prompt->name == name)
      return prompt;
  return nullptr;
}

step<const prompt_record*> find_prompt(call& current, std::string name) {
  if (!visible_prompt(current, name))
    co_await await_children(current, await_listings::of::owner, name);
  co_return visible_prompt(current, name);
}

mcp::outcome unknown_prompt(call& current, std::string_view name) {
  return denied(current, invalid_params(fmt::format("Unknown prompt: {}", shortened(name, 200))));
}

} // namespace

step<mcp::outcome> list_prompts(call& current) {
  co_await await_children(current, await_listings::of::fleet);
  auto prompts = current.catalog->prompts(current.who());
  auto cursor = wire::to_string(current.params()["cursor"]);
  auto first = cursor.empty() ? 0 : wire::to_integer(cursor).value_or(-1);
  if (first < 0)
    co_return invalid_params("Invalid params: this cursor is not from prompts/list");
  std::vector<std::string_view> listed;
  auto next = static_cast<size_t>(first);
  for (; next < prompts.size() && listed.size() < prompts_per_page; ++next)
    listed.emplace_back(prompts[next]->listed);
  wire::writer members;
  members.raw("prompts", wire::array_of(listed));
  if (next < prompts.size())
    members.text("nextCursor", std::to_string(next));
  current.owner.subscribers.listed(current, topic::prompts);
  co_return own_result(current, members);
}

step<mcp::outcome> get_prompt(call& current) {
  auto name = wire::to_string(current.params()["name"]);
  const auto* prompt = co_await find_prompt(current, name);
  if (!prompt)
    co_return unknown_prompt(current, name);
  const auto& server = *current.catalog->find_server(prompt->server);
  auto request =
      request_for(current, "prompts/get", wire::writer{}.text("name", prompt->own_name).finish());
  request->arguments = current.request.message.text.part(current.params()["arguments"]);
  co_return co_await call_server(current, server, std::move(request),
                                 uri_prefix(*current.catalog, server));
}

step<mcp::outcome> complete(call& current) {
  wire::object ref{current.params()["ref"]};
  const server_record* server = nullptr;
  std::string own_ref;
  if (wire::equals(ref["type"], "ref/prompt")) {
    auto name = wire::to_string(ref["name"]);
    const auto* prompt = co_await find_prompt(current, name);
    if (!prompt)
      co_return unknown_prompt(current, name);
    server = current.catalog->find_server(prompt->server);
    own_ref = wire::with_member(ref, "name", wire::quote(prompt->own_name));
  } else {
    co_await await_children(current, await_listings::of::fleet);
    auto found = locate(*current.catalog, current.who(), wire::to_string(ref["uri"]));
    if (!found || !wire::equals(ref["type"], "ref/resource"))
      co_return denied(current,
                       invalid_params("Invalid params: ref names no prompt or resource template"));
    server = found->server;
    own_ref = wire::with_member(ref, "uri", wire::quote(found->own_uri));
  }
  wire::writer members;
  if (!server->offers_completions)
    co_return own_result(current, members.raw("completion", R"({"values":[]})"));
  members.raw("ref", own_ref)
      .raw("argument", current.params()["argument"])
      .raw("context", current.params()["context"]);
  auto request = request_for(current, "completion/complete", members.finish());
  co_return co_await call_server(current, *server, std::move(request), {});
}

} // namespace graph_os::serving
