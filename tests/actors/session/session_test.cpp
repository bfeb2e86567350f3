#include <catch2/catch.hpp>

#include "actors/catalog/catalog.hpp"
#include "actors/session/sessions.hpp"
#include "actors/storage/storage.hpp"
#include "tests/support/actors.hpp"
#include "tests/support/files.hpp"

using namespace graph_os;
using namespace std::chrono_literals;
using Catch::Contains;

namespace {

constexpr std::string_view yes = R"({"action":"accept","content":{"confirm":true}})";

struct recorded_stream final : client_stream {
  void send(std::string message) override { messages.push_back(json::parse(message)); }
  std::vector<json> messages;
};

caller_ptr person(const std::string& name, scope_set scopes = {scope::write}) {
  return std::make_shared<caller>(
      caller{.who = {"issuer", name}, .scopes = scopes, .token_id = name});
}

/// A session between stand-ins for its neighbours, with one child that has `look` and `change`.
struct session_bench {
  session_bench() {
    auto listing = std::make_shared<child_listing>(child_listing{"{}", R"({"tools":{}})"});
    listing->tools.emplace_back(
        R"({"name":"look","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}})");
    listing->tools.emplace_back(
        R"({"name":"change","inputSchema":{"type":"object","required":["n"]}})");
    auto entry =
        std::make_shared<config::child_entry>(config::child_entry{.name = "c", .prefix = "c"});
    published<fleet_state> fleet{
        std::make_shared<fleet_state>(fleet_state{{entry, child.address(), listing}})};
    auto settings = std::make_shared<config::settings>(config::default_settings(folder.path()));
    auto catalog = start_catalog(system, *settings, forwarding_tools(), fleet,
                                 storage::sqlite_engine(folder.path()), {});
    sessions = start_sessions(system, {settings,
                                       catalog.snapshots,
                                       catalog.actor,
                                       approvals.address(),
                                       {},
                                       audit.address(),
                                       std::make_shared<std::atomic<bool>>()});
    session = sessions->open("id");
    request("initialize",
            json::parse(R"({"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}}})"));
  }

  /// Plays the audit log and the approvals, which know of no consent.
  void settle() {
    for (int turn = 0; turn < 8; ++turn) {
      system.settle();
      for (auto& append : audit.take<append_record>()) {
        outcomes.emplace_back(append.record->outcome);
        append.written.deliver(disk_full ? fail("no space") : expected<void>{});
      }
      for (auto& asked : approvals.take<take_consent>())
        asked.reply.deliver(consent{});
      for (auto& asked : approvals.take<request_approval>())
        asked.id.deliver("approval-1");
      for (auto& told : approvals.take<form_accepted>())
        told.noted.deliver({});
    }
  }

  test::received<client_reply> send(std::string text, const caller_ptr& from = person("ann")) {
    test::received<client_reply> reply;
    auto message = rpc::parse(std::move(text), wire::duplicate_keys::refuse).value();
    const auto& to = message.names_revision() ? sessions->stateless(message) : session;
    to.send(from_client{message, from, channel::stdio, stream,
                        message.is_request() ? reply.reply() : answer<client_reply>{}});
    settle();
    return reply;
  }

  test::received<client_reply> request(std::string_view method, const json& params,
                                       const caller_ptr& from = person("ann")) {
    return send(rpc::request("7", method, params.dump()), from);
  }

  test::received<client_reply> call_modern(json params, const caller_ptr& from = person("ann")) {
    params["_meta"] = json::parse(R"({"io.modelcontextprotocol/protocolVersion":"2026-07-28",
                                      "io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}})");
    return request("tools/call", params, from);
  }

  void answer_form(std::string_view result) {
    send(rpc::response(stream->messages.at(0)["id"].dump(), result));
  }

  test::scratch_folder folder;
  runtime system{0};
  test::probe<server_actor> child;
  test::probe<audit_actor> audit;
  test::probe<approvals_actor> approvals;
  std::shared_ptr<session_source> sessions;
  session_actor session;
  std::shared_ptr<recorded_stream> stream = std::make_shared<recorded_stream>();
  std::vector<std::string> outcomes;
  bool disk_full = false;
  json change = json::parse(R"({"name":"c__change","arguments":{"n":1}})");
};

json result_in(test::received<client_reply>& reply) {
  return json::parse(reply.get().value().text)["result"];
}

} // namespace

TEST_CASE_METHOD(session_bench,
                 "a write runs after its form is accepted and its start is on record") {
  auto reply = request("tools/call", change);
  CHECK(child.take<call_child>().empty());
  answer_form(yes);
  CHECK(outcomes == std::vector<std::string>{"started"});
  child.take<call_child>().at(0).reply.deliver(mcp::text_result("done"));
  settle();
  CHECK(result_in(reply)["content"][0]["text"] == "done");
  CHECK(outcomes.back() == "ok");
}

TEST_CASE_METHOD(session_bench, "a form accepted after 50 s approves the id and runs nothing") {
  auto reply = request("tools/call", change);
  system.advance(50s);
  settle();
  CHECK(result_in(reply)["_meta"]["graph-os/error"]["code"] == "confirmation_required");
  answer_form(yes);
  CHECK(approvals.take<form_accepted_late>().at(0).id == "approval-1");
  CHECK(child.take<call_child>().empty());
}

TEST_CASE_METHOD(session_bench, "a cancelled write never runs, even when its form is accepted") {
  auto reply = request("tools/call", change);
  send(rpc::notification("notifications/cancelled", R"({"requestId":7})"));
  answer_form(yes);
  CHECK(reply.get()->text.empty());
  CHECK(outcomes == std::vector<std::string>{"cancelled"});
  CHECK(child.take<call_child>().empty());
  CHECK(approvals.take<form_accepted_late>().empty());
}

TEST_CASE_METHOD(session_bench, "a write does not run when its start cannot be recorded") {
  auto reply = request("tools/call", change);
  disk_full = true;
  answer_form(yes);
  CHECK(result_in(reply)["_meta"]["graph-os/error"] ==
        json{{"code", "audit_unavailable"}, {"executed", "no"}});
  CHECK(child.take<call_child>().empty());
}

TEST_CASE_METHOD(session_bench,
                 "consent in a retry counts once, for its principal and its arguments") {
  auto asked = call_modern(change);
  auto retry = change;
  retry["requestState"] = result_in(asked)["requestState"];
  retry["inputResponses"]["confirm"] = json::parse(yes);
  auto altered = retry;
  altered["arguments"]["n"] = 2;
  auto stateless = retry;
  stateless.erase("requestState");

  CHECK(call_modern(altered).get()->error_code == rpc::invalid_params);
  CHECK(call_modern(retry, person("bob")).get()->error_code == rpc::invalid_params);
  CHECK_THAT(call_modern(stateless).get()->text, Contains("input_required"));
  CHECK(child.take<call_child>().empty());

  call_modern(retry);
  CHECK(call_modern(retry).get()->error_code == rpc::invalid_params);
  auto sent = child.take<call_child>();
  REQUIRE(sent.size() == 1);
  CHECK(sent[0].request->input_responses.empty());
}

TEST_CASE_METHOD(session_bench, "a parked call that nobody retries is cancelled at its child") {
  auto asked = call_modern({{"name", "c__look"}});
  auto sent = child.take<call_child>();
  test::received<mcp::outcome> childs_answer;
  sent.at(0).request->observer->ask("elicitation/create", wire::payload{R"({"message":"Name?"})"},
                                    childs_answer.reply());
  settle();
  CHECK(result_in(asked)["inputRequests"]["input"]["params"]["message"] == "[c] Name?");
  system.advance(consent_lifetime);
  CHECK(child.take<cancel_call>().size() == 1);
  CHECK(std::holds_alternative<mcp::cancelled>(*childs_answer.get()));
}

TEST_CASE_METHOD(session_bench, "an invisible tool gets the same error as an unknown one") {
  auto reader = person("ann", {scope::read});
  auto hidden = request("tools/call", change, reader).get()->text;
  auto unknown = request("tools/call", {{"name", "c__chanxe"}}, reader).get()->text;
  CHECK(hidden == unknown.replace(unknown.find("chanxe"), 6, "change"));
}

TEST_CASE_METHOD(session_bench,
                 "a session killed in a call leaves an error and serves again without initialize") {
  auto lost = request("tools/call", {{"name", "c__look"}});
  system.kill("session");
  settle();
  CHECK_FALSE(lost.get());
  auto served = request("tools/call", {{"name", "c__look"}});
  child.take<call_child>().back().reply.deliver(mcp::text_result("again"));
  settle();
  CHECK(result_in(served)["content"][0]["text"] == "again");
}
