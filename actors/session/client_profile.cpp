#include "actors/session/client_profile.hpp"

#include <algorithm>

#include "config/base/text.hpp"

namespace graph_os::serving {
namespace {

std::unexpected<rpc::failure> bad_profile(std::string_view field, std::string_view must_be) {
  return std::unexpected{rpc::make_failure(
      rpc::invalid_params, fmt::format("Invalid params: {} must be {}", field, must_be))};
}

} // namespace

std::optional<size_t> log_rank(std::string_view level) {
  constexpr std::array<std::string_view, 8> levels{"debug", "info",     "notice", "warning",
                                                   "error", "critical", "alert",  "emergency"};
  const auto* found = std::find(levels.begin(), levels.end(), level);
  return found == levels.end() ? std::nullopt : std::optional<size_t>{found - levels.begin()};
}

std::string supported_revisions() {
  std::vector<std::string> names;
  for (auto name : mcp::revision_names)
    names.insert(names.begin(), wire::quote(name));
  return wire::array_of(names);
}

bool client_profile::shows_forms() const {
  return lacks("elicitation/create", "{}").empty();
}

bool client_profile::wants_log(std::string_view level) const {
  return !log_level.empty() && log_rank(level) >= log_rank(log_level);
}

std::string_view client_profile::lacks(std::string_view method, std::string_view params) const {
  wire::object declared{capabilities.text()};
  wire::object asked{params};
  if (method == "roots/list")
    return wire::is_object(declared["roots"]) ? "" : R"({"roots":{}})";
  if (method == "sampling/createMessage") {
    if (!asked["tools"].empty() && wire::object{declared["sampling"]}["tools"].empty())
      return R"({"sampling":{"tools":{}}})";
    return wire::is_object(declared["sampling"]) ? "" : R"({"sampling":{}})";
  }
  if (!wire::is_object(declared["elicitation"]))
    return wire::equals(asked["mode"], "url") ? R"({"elicitation":{"url":{}}})"
                                              : R"({"elicitation":{}})";
  wire::object modes{declared["elicitation"]};
  if (wire::equals(asked["mode"], "url"))
    return modes["url"].empty() ? R"({"elicitation":{"url":{}}})" : "";
  return modes["form"].empty() && !modes["url"].empty() ? R"({"elicitation":{"form":{}}})" : "";
}

std::expected<client_profile, rpc::failure> client_profile::from_initialize(
    const rpc::message& request) {
  if (!wire::is_string(request.params["protocolVersion"]))
    return bad_profile("protocolVersion", "a string");
  // A session keeps only what it needs, however much the client sent.
  wire::object declared{request.params["capabilities"]};
  wire::writer kept;
  for (const auto* name : {"elicitation", "sampling", "roots"})
    kept.raw(name, declared[name].size() <= 1024 ? declared[name] : "{}");
  auto wanted = mcp::parse_revision(wire::to_string(request.params["protocolVersion"]));
  return client_profile{std::min(wanted.value_or(mcp::newest_legacy), mcp::newest_legacy),
                        wire::payload{kept.finish()}, "info"};
}

std::expected<client_profile, rpc::failure> client_profile::from_meta(const rpc::message& request) {
  auto version = request.meta[mcp::meta::protocol_version];
  if (!wire::is_string(version))
    return bad_profile(
        fmt::format("without initialize, _meta[\"{}\"]", mcp::meta::protocol_version), "a string");
  if (!wire::equals(version, mcp::to_string(mcp::modern)))
    return std::unexpected{rpc::make_failure(
        rpc::unsupported_version,
        fmt::format("Unsupported protocol version: only {} is served without initialize",
                    mcp::to_string(mcp::modern)),
        wire::writer{}
            .raw("supported", supported_revisions())
            .text("requested", shortened(wire::to_string(version), 64))
            .finish())};
  auto declared = request.meta[mcp::meta::capabilities];
  if (!wire::is_object(declared))
    return bad_profile(fmt::format("_meta[\"{}\"]", mcp::meta::capabilities), "an object");
  auto level = request.meta[mcp::meta::log_level];
  if (!level.empty() && !log_rank(wire::to_string(level)))
    return bad_profile(fmt::format("_meta[\"{}\"]", mcp::meta::log_level), "a log level");
  return client_profile{mcp::modern, request.text.part(declared), wire::to_string(level)};
}

} // namespace graph_os::serving
