#include "actors/session/dialect.hpp"

#include "config/base/crypto.hpp"
#include "config/base/text.hpp"

namespace graph_os::serving {
namespace {

constexpr int url_elicitation_required = -32042;
constexpr int last_reserved_code = -32099;

bool is_cacheable(std::string_view method) {
  return method == "resources/read" || method == "server/discover" || method.ends_with("/list");
}

std::string modern_response(const rpc::message& request, std::string_view result) {
  constexpr std::string_view complete = R"("complete")";
  wire::object fields{result};
  if (auto type = fields["resultType"];
      !is_cacheable(request.method) && fields.size() > 0 && (type.empty() || type == complete)) {
    // The usual result, which may be large, is copied just once.
    auto text = rpc::response(request.id, result);
    return std::move(type.empty() ? text.insert(text.size() - 2, R"(,"resultType":"complete")")
                                  : text);
  }
  wire::writer out{result.size() + 96};
  if (is_cacheable(request.method)) {
    // Whatever a child says, what a caller may read here depends on the caller.
    out.add_all(fields, {"resultType", "ttlMs", "cacheScope"})
        .number("ttlMs", std::max<int64_t>(wire::to_integer(fields["ttlMs"]).value_or(0), 0))
        .text("cacheScope", "private");
  } else {
    out.add_all(fields, {"resultType"});
  }
  return rpc::response(request.id, out.raw("resultType", complete).finish());
}

std::string to_older_block(const wire::object& block, mcp::revision revision) {
  if (wire::equals(block["type"], "resource_link"))
    return mcp::text_block(fmt::format("Resource {}: {}", wire::to_string(block["name"]),
                                       wire::to_string(block["uri"])));
  if (revision == mcp::revision::v2024_11_05 && wire::equals(block["type"], "audio"))
    return mcp::text_block("Audio is left out, because this client's protocol revision has none.");
  return "";
}

std::string to_legacy(std::string_view result, mcp::revision revision) {
  wire::object fields{result};
  if (revision < mcp::revision::v2025_06_18)
    if (auto older = rewrite_blocks(
            fields, [&](const auto& block) { return to_older_block(block, revision); });
        !older.empty())
      return older;
  auto structured = fields["structuredContent"];
  if (structured.empty() || wire::is_object(structured))
    return "";
  // An older child's null says that there is none, and some clients would show it for the text.
  if (structured == "null" && fields["resultType"].empty())
    return wire::with_member(fields, "structuredContent", "");
  return wire::with_member(fields, "structuredContent",
                           wire::writer{}.raw("result", structured).finish());
}

std::string marked_message(const wire::object& form, std::string_view server) {
  return fmt::format("[{}] {}", printable(server), wire::to_string(form["message"]));
}

int code_for(int code, std::string_view method, mcp::revision revision) {
  if (revision != mcp::modern)
    return code == rpc::invalid_params && method == "resources/read" ? rpc::resource_not_found
                                                                     : code;
  if (code == rpc::resource_not_found)
    return rpc::invalid_params;
  // This revision keeps these codes for itself, and defines none of them.
  bool reserved = code >= last_reserved_code && code < rpc::unsupported_version;
  return reserved ? rpc::internal_error : code;
}

} // namespace

client_reply to_reply(const rpc::message& request, mcp::revision revision,
                      const mcp::outcome& ending) {
  if (const auto* result = std::get_if<mcp::result>(&ending)) {
    auto text = result->object.text();
    if (revision == mcp::modern)
      return {modern_response(request, text)};
    auto changed = to_legacy(text, revision);
    return {rpc::response(request.id, changed.empty() ? text : changed)};
  }
  if (const auto* failure = std::get_if<rpc::failure>(&ending)) {
    auto code = code_for(failure->code(), request.method, revision);
    wire::payload recoded{
        wire::with_member(wire::object{failure->object.text()}, "code", std::to_string(code))};
    return {rpc::response(request.id, rpc::failure{recoded}), code};
  }
  if (const auto* refusal = std::get_if<mcp::refusal>(&ending))
    return request.method == "tools/call" ? to_reply(request, revision, refusal->to_result())
                                          : to_reply(request, revision, refusal->to_failure());
  if (const auto* needed = std::get_if<mcp::input_needed>(&ending))
    return {rpc::response(request.id, wire::writer{}
                                          .text("resultType", "input_required")
                                          .raw("inputRequests", needed->requests.text())
                                          .raw("requestState", needed->state.text())
                                          .finish())};
  return {};
}

std::string to_question(std::string_view method, std::string_view params, std::string_view server,
                        mcp::revision revision) {
  wire::object fields{params};
  wire::writer out;
  if (method != "elicitation/create")
    return out.add_all(fields, {"task"}).finish();
  out.text("message", marked_message(fields, server))
      .add_all(fields, {"message", "task", "elicitationId"});
  if (revision != mcp::modern && wire::equals(fields["mode"], "url"))
    out.raw("elicitationId", fields["elicitationId"].empty()
                                 ? wire::quote(random_id())
                                 : std::string{fields["elicitationId"]});
  return out.finish();
}

wire::payload required_links(const rpc::failure& failure) {
  if (failure.code() != url_elicitation_required)
    return {};
  wire::object data{wire::object{failure.object.text()}["data"]};
  wire::writer requests;
  for (size_t i = 0; auto link : wire::elements(data["elicitations"]))
    requests.raw(fmt::format("link-{}", ++i),
                 wire::writer{}.text("method", "elicitation/create").raw("params", link).finish());
  return requests.empty() ? wire::payload{} : wire::payload{requests.finish()};
}

rpc::failure with_marked_links(const rpc::failure& failure, std::string_view server) {
  wire::object fields{failure.object.text()};
  auto data = rewrite_each(wire::object{fields["data"]}, "elicitations", [&](const auto& link) {
    return wire::with_member(link, "message", wire::quote(marked_message(link, server)));
  });
  if (failure.code() != url_elicitation_required || data.empty())
    return failure;
  return {wire::payload{wire::with_member(fields, "data", data)}};
}

std::string rewrite_each(const wire::object& object, std::string_view key, const rewrite& change) {
  auto items = wire::elements(object[key]);
  std::vector<std::string> changed(items.size());
  bool any = false;
  for (size_t i = 0; i < items.size(); ++i) {
    changed[i] = change(wire::object{items[i]});
    any = any || !changed[i].empty();
    items[i] = changed[i].empty() ? items[i] : changed[i];
  }
  return any ? wire::with_member(object, key, wire::array_of(items)) : "";
}

std::string rewrite_blocks(const wire::object& result, const rewrite& change) {
  if (result["messages"].empty())
    return rewrite_each(result, "content", change);
  return rewrite_each(result, "messages", [&](const wire::object& message) {
    auto block = change(wire::object{message["content"]});
    return block.empty() ? block : wire::with_member(message, "content", block);
  });
}

} // namespace graph_os::serving
