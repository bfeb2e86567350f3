#include "actors/fleet/connection/handshake.hpp"

#include <algorithm>
#include <utility>

#include "actors/fleet/listing/wording.hpp"
#include "config/base/text.hpp"

namespace graph_os::fleet {
namespace {

std::string object_or_empty(std::string_view value) {
  return std::string{wire::is_object(value) ? value : "{}"};
}

template <class Test>
bool any_revision(std::string_view names, Test test) {
  return std::ranges::any_of(wire::elements(names), [&](std::string_view name) {
    auto revision = mcp::parse_revision(wire::to_string(name));
    return revision && test(*revision);
  });
}

/// The revisions that a child names in its answer to `server/discover`, as an array.
std::string_view supported_revisions(const mcp::outcome& ending) {
  if (const auto* result = std::get_if<mcp::result>(&ending))
    return wire::object{result->object.text()}["supportedVersions"];
  const auto* failure = std::get_if<rpc::failure>(&ending);
  if (!failure || failure->code() != rpc::unsupported_version)
    return {};
  return wire::object{wire::object{failure->object.text()}["data"]}["supported"];
}

std::string speaks_only(std::string_view revisions) {
  return fmt::format("it speaks MCP {}, and graph-os does not",
                     printable(shortened(revisions, 100)));
}

} // namespace

handshake::handshake(config::child_protocol allowed, std::optional<mcp::revision> remembered)
    : legacy_first_{remembered.value_or(mcp::modern) != mcp::modern},
      discover_{allowed == config::child_protocol::legacy ? progress::refused : progress::unsent},
      initialize_{allowed == config::child_protocol::modern ? progress::refused
                                                            : progress::unsent} {}

handshake::step handshake::begin() {
  auto first = next();
  probed_ = first == step::discover && initialize_ == progress::unsent;
  return first;
}

// A slow child of both eras gets both requests, and the later `initialize` settles its era.
handshake::step handshake::next() {
  if (initialize_ == progress::accepted ||
      (discover_ == progress::accepted && initialize_ != progress::pending))
    return step::done;
  if (discover_ == progress::pending || initialize_ == progress::pending)
    return step::wait;
  if (initialize_ == progress::unsent && (legacy_first_ || discover_ != progress::unsent)) {
    initialize_ = progress::pending;
    return step::initialize;
  }
  if (discover_ != progress::unsent)
    return step::failed;
  discover_ = progress::pending;
  return step::discover;
}

handshake::step handshake::silence() {
  if (discover_ == progress::pending && initialize_ == progress::unsent) {
    initialize_ = progress::pending;
    return step::initialize;
  }
  return discover_ == progress::accepted ? step::done : step::wait;
}

handshake::step handshake::discovered(const call_result& ending) {
  auto revisions = supported_revisions(ending.outcome);
  const auto* result = std::get_if<mcp::result>(&ending.outcome);
  bool speaks_modern = any_revision(revisions, [](auto one) { return one == mcp::modern; });
  // An error that names our revision shows the era, and asks for another try.
  if (!result && speaks_modern && !std::exchange(asked_again_, true))
    return step::discover;
  if (result && speaks_modern) {
    wire::object fields{result->object.text()};
    accept(discover_, mcp::modern, fields, wire::object{fields["_meta"]}[mcp::meta::server_info]);
    return next();
  }
  if (!wire::is_array(revisions) || any_revision(revisions, [](auto) { return true; }))
    return refused(discover_, ending);
  failure_.cause = speaks_only(revisions);
  return step::failed;
}

handshake::step handshake::initialized(const call_result& ending) {
  const auto* result = std::get_if<mcp::result>(&ending.outcome);
  if (!result)
    return refused(initialize_, ending);
  wire::object fields{result->object.text()};
  auto named = fields["protocolVersion"];
  // The first SDKs name a draft that differs in nothing that matters here.
  auto revision = wire::equals(named, "2024-10-07") ? mcp::revision::v2024_11_05
                                                    : mcp::parse_revision(wire::to_string(named));
  if (!revision) {
    failure_.cause = speaks_only(named.empty() ? "of no revision" : named);
    return step::failed;
  }
  accept(initialize_, std::min(*revision, mcp::newest_legacy), fields, fields["serverInfo"]);
  return next();
}

void handshake::accept(progress& attempt, mcp::revision revision, const wire::object& result,
                       std::string_view server_info) {
  attempt = progress::accepted;
  revision_ = revision;
  greeting_ = {.server_info = object_or_empty(server_info),
               .capabilities = object_or_empty(result["capabilities"]),
               .instructions = wire::to_string(result["instructions"])};
}

handshake::step handshake::refused(progress& attempt, const call_result& ending) {
  attempt = progress::refused;
  if (failure_.cause.empty() || &attempt == &initialize_)
    failure_.cause = cause_of(ending.outcome);
  if (ending.http_status == 401 || ending.http_status == 403)
    failure_ = {connection_failure::kind::unauthorized, cause_of(ending.outcome)};
  // These say nothing of the era. A 500 may: older servers throw on what they do not know.
  bool unreachable = failure_.type == connection_failure::kind::unauthorized ||
                     ending.http_status == 429 || ending.http_status > 501;
  return unreachable ? step::failed : next();
}

bool handshake::may_have_died_of_probe() const {
  return probed_ && discover_ != progress::accepted && initialize_ != progress::accepted;
}

} // namespace graph_os::fleet
