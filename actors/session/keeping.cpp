#include "actors/session/keeping.hpp"

#include <utility>

#include "actors/session/session.hpp"

namespace graph_os::serving {
namespace {

constexpr int64_t record_version = 1;
constexpr size_t most_subscription_bytes = 1 << 20;

} // namespace

std::string session_record::text() const {
  wire::writer tools;
  for (const auto& [name, unloads_itself] : mounted)
    tools.add({wire::quote(name), unloads_itself ? "true" : "false"});
  std::vector<std::string> uris;
  for (size_t bytes = 0; const auto& uri : subscriptions)
    if ((bytes += uri.size()) <= most_subscription_bytes)
      uris.push_back(wire::quote(uri));
  return wire::writer{}
      .number("version", record_version)
      .text("revision", mcp::to_string(client.revision))
      .raw("capabilities", client.capabilities.text())
      .text("log_level", client.log_level)
      .raw("tools", tools.finish())
      .raw("subscriptions", wire::array_of(uris))
      .finish();
}

std::optional<session_record> session_record::read(std::string text) {
  if (wire::check(text, wire::duplicate_keys::allow))
    return std::nullopt;
  const wire::object fields{text};
  auto revision = mcp::parse_revision(wire::to_string(fields["revision"]));
  if (wire::to_integer(fields["version"]) != record_version || !revision)
    return std::nullopt;
  session_record record{{*revision, wire::payload{std::string{fields["capabilities"]}},
                         wire::to_string(fields["log_level"])}};
  for (const auto& [name, unloads_itself] : wire::object{fields["tools"]})
    record.mounted.emplace(wire::to_string(name), unloads_itself == "true");
  for (auto uri : wire::elements(fields["subscriptions"]))
    record.subscriptions.push_back(wire::to_string(uri));
  return record;
}

step<bool> keep_session(call& current) {
  auto& memory = current.owner.memory();
  auto& kept = *memory.kept;
  // All that a call to a child can change is that its tool is unloaded.
  bool of_child = current.tool && !current.tool->builtin;
  if (!memory.client || (of_child && memory.mounted.size() == kept.mounts))
    co_return false;
  session_record record{*memory.client, memory.mounted};
  for (const auto& watch : current.owner.subscribers.of_session().watches)
    record.subscriptions.push_back(watch.first);
  auto text = record.text();
  if (text == kept.text)
    co_return false;
  kept.text = text;
  kept.mounts = memory.mounted.size();
  if (of_child)
    kept.write(std::move(text), {});
  else
    std::ignore = co_await ask<void>(current.owner, [&](answer<void> written) {
      kept.write(std::move(text), std::move(written));
    });
  co_return true;
}

} // namespace graph_os::serving
