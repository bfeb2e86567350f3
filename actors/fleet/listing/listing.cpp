#include "actors/fleet/listing/listing.hpp"

#include <algorithm>

#include "config/base/crypto.hpp"
#include "config/base/json.hpp"

namespace graph_os::fleet {
namespace {

bool same_texts(const std::vector<wire::payload>& a, const std::vector<wire::payload>& b) {
  return std::ranges::equal(a, b, {}, &wire::payload::text, &wire::payload::text);
}

/// Of two tools with one name, the first counts.
std::map<std::string, std::string_view> tools_by_name(const child_listing& listing) {
  std::map<std::string, std::string_view> tools;
  for (const auto& tool : listing.tools)
    tools.emplace(wire::to_string(wire::object{tool.text()}["name"]), tool.text());
  return tools;
}

} // namespace

std::string launch_key(const config::child_entry& entry) {
  const auto& target = entry.target;
  auto parts =
      json::array({entry.name, entry.transport, entry.protocol, entry.roots, target.command,
                   target.args, target.env, target.cwd, target.url, target.headers});
  if (const auto& oauth = target.oauth)
    parts.push_back(
        json::array({oauth->token_url, oauth->client_id, oauth->client_secret, oauth->scope,
                     oauth->audience, oauth->extra_params, oauth->token_auth_style}));
  return sha256_hex(dump(parts));
}

bool same_listing(const child_listing& a, const child_listing& b) {
  return a.server_info == b.server_info && a.capabilities == b.capabilities &&
         a.instructions == b.instructions && same_texts(a.tools, b.tools) &&
         same_texts(a.prompts, b.prompts);
}

std::set<std::string> redefined_tools(const child_listing& before, const child_listing& after) {
  std::set<std::string> names;
  auto earlier = tools_by_name(before);
  for (const auto& [name, text] : tools_by_name(after))
    if (auto old = earlier.find(name); old != earlier.end() && old->second != text &&
                                       wire::canonical(old->second) != wire::canonical(text))
      names.insert(name);
  return names;
}

} // namespace graph_os::fleet
