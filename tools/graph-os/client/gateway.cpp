#include "tools/graph-os/client/gateway.hpp"

#include <thread>

#include "actors/protocol/revision.hpp"
#include "config/base/text.hpp"
#include "config/settings/url.hpp"

#include "tools/graph-os/cli/terminal.hpp"
#include "tools/graph-os/service/service.hpp"
#include "transports/fetch/fetch.hpp"
#include "transports/upstream/http/sse.hpp"

namespace graph_os {
namespace {

using namespace std::chrono_literals;

rpc::message read_message(std::string text) {
  auto message = rpc::parse(std::move(text), wire::duplicate_keys::allow);
  if (!message)
    throw cli::stop{cli::exit_code::failed, message.error().cause.message()};
  return std::move(*message);
}

class local_gateway final : public gateway {
public:
  explicit local_gateway(config::settings settings)
      : running_{std::move(settings)},
        session_{running_.sessions->open(running_.sessions->session_id())} {}

  ~local_gateway() override {
    running_.stop_tasks(running_.settings.task_max_authority, true);
    wait_at_most(2s, [this](answer<void> done) { session_.send(end_session{std::move(done)}); });
  }

  bool run_tasks() override {
    running_.adopt_tasks();
    running_.stop_tasks(running_.settings.task_max_authority, true);
    return true;
  }

private:
  std::string exchange(std::string request) override {
    auto caller = cli::or_stop(running_.identity->current(running_.system().wall_time()));
    auto message = read_message(std::move(request));
    return cli::or_stop(wait_for<client_reply>([&](answer<client_reply> reply) {
             session_.send(from_client{std::move(message), caller, channel::terminal, nullptr,
                                       std::move(reply)});
           }))
        .text;
  }

  service running_;
  session_actor session_;
};

std::string token_for_service(const config::settings& settings, const config::secrets& secrets,
                              const std::string& url) {
  cli::or_stop(config::check_secure_url(url), cli::exit_code::wrong_usage);
  // The token in a config file is this machine's own, and a mistyped URL must not carry it away.
  auto host = config::parse_url(url)->host;
  auto own = config::parse_url(settings.mcp_public_base_url);
  bool may_leave = settings.environment.contains("KG_AUTH_TOKEN_REF") ||
                   config::is_loopback(host) || (own && own->host == host);
  auto reference = settings.environment.contains("GRAPH_OS_TOKEN") ? "env://GRAPH_OS_TOKEN"
                   : may_leave                                     ? settings.kg_auth_token_ref
                                                                   : "";
  if (reference.empty())
    throw cli::stop{cli::exit_code::wrong_usage,
                    "--url needs a token: set the variable GRAPH_OS_TOKEN or KG_AUTH_TOKEN_REF"};
  return cli::or_stop(secrets.resolve(reference), cli::exit_code::wrong_usage);
}

class remote_gateway final : public gateway {
public:
  remote_gateway(const config::settings& settings, std::string url)
      : secrets_{settings, make_fetcher()},
        url_{std::move(url)},
        token_{token_for_service(settings, secrets_, url_)},
        largest_{settings.mcp_max_result_bytes} {
    auto path = url_.find('/', url_.find("//") + 2);
    if (path == std::string::npos || path + 1 == url_.size())
      url_ = url_.substr(0, path) + "/mcp";
  }

private:
  std::string exchange(std::string request) override {
    auto message = read_message(request);
    config::string_map headers{{"Authorization", "Bearer " + token_},
                               {"Content-Type", "application/json"},
                               {"Accept", "application/json, text/event-stream"},
                               {"MCP-Protocol-Version", std::string{to_string(mcp::modern)}},
                               {"Mcp-Method", message.method}};
    if (auto key = mcp::named_by(message.method); !key.empty())
      headers["Mcp-Name"] = mcp::encode_header(wire::to_string(message.params[key]));
    auto response = cli::or_stop(
        secrets_.fetcher().fetch({"POST", url_, headers, std::move(request), 1h, largest_}));
    if (response.headers["content-type"].starts_with("text/event-stream")) {
      auto events = upstream::http::sse_parser{largest_}.feed(response.body);
      return events.empty() ? "" : events.back().data.text;
    }
    if (response.status != 200 && wire::object{response.body}["jsonrpc"].empty())
      throw cli::stop{cli::exit_code::failed,
                      fmt::format("the service answered HTTP {}: {}", response.status,
                                  shortened(response.body, 300))};
    return response.body;
  }

  config::secrets secrets_;
  std::string url_;
  std::string token_;
  size_t largest_;
};

/// A person's answers: yes or no to a form that asks only that, and a cancel to any other.
std::string ask_person(std::string_view requests) {
  wire::writer answers;
  for (auto [key, request] : wire::object{requests}) {
    wire::object form{wire::object{request}["params"]};
    bool yes_or_no = wire::object{form["requestedSchema"]}["required"] == R"(["confirm"])";
    answers.add({key, !yes_or_no ? R"({"action":"cancel"})"
                      : cli::ask_yes(wire::to_string(form["message"]) + "\n\nRun it?")
                          ? R"({"action":"accept","content":{"confirm":true}})"
                          : R"({"action":"decline"})"});
  }
  return answers.finish();
}

std::string block_text(std::string_view block) {
  wire::object fields{block};
  if (auto text = wire::object{fields["resource"]}["text"]; wire::is_string(text))
    return wire::to_string(text);
  if (wire::is_string(fields["text"]))
    return wire::to_string(fields["text"]);
  return fmt::format("[{} {}{}]", wire::to_string(fields["type"]), wire::to_string(fields["uri"]),
                     fields["uri"].empty() ? "left out; see --json" : "");
}

} // namespace

wire::payload gateway::request(std::string_view method, wire::writer members) {
  auto meta = wire::writer{}
                  .text(mcp::meta::protocol_version, to_string(mcp::modern))
                  .raw(mcp::meta::client_info, mcp::implementation())
                  .raw(mcp::meta::capabilities,
                       cli::has_terminal() ? R"({"elicitation":{"form":{}}})" : "{}")
                  .finish();
  auto response =
      read_message(exchange(rpc::request("1", method, members.raw("_meta", meta).finish())));
  if (response.result.empty())
    throw cli::stop{cli::exit_code::failed,
                    rpc::failure{response.text.part(response.error)}.message()};
  return response.text.part(response.result);
}

// Through call_tool, since a direct call over HTTP would need the headers that the tool's schema
// names.
wire::payload gateway::call(const std::string& tool, std::string_view arguments) {
  bool forwards = tool == "call_tool" || tool == "call_read_tool";
  wire::writer members;
  members.text("name", forwards ? tool : "call_tool")
      .raw("arguments",
           forwards ? std::string{arguments}
                    : wire::writer{}.text("name", tool).raw("arguments", arguments).finish());
  for (auto result = request("tools/call", members);;) {
    wire::object fields{result.text()};
    if (!wire::equals(fields["resultType"], "input_required"))
      return result;
    auto retry = members;
    retry.raw("inputResponses", ask_person(fields["inputRequests"]))
        .raw("requestState", fields["requestState"]);
    result = request("tools/call", std::move(retry));
  }
}

std::string gateway::whole_text(const wire::payload& result, bool all_pages) {
  wire::object fields{result.text()};
  auto blocks = wire::elements(fields["content"]);
  wire::object stored{wire::object{fields["_meta"]}[mcp::meta::stored_result]};
  std::string text;
  if (stored.size() == 0 || !all_pages) {
    for (auto block : blocks)
      text.append(text.empty() ? "" : "\n").append(block_text(block));
    return blocks.empty() ? std::string{fields["structuredContent"]} : text;
  }
  auto first_text = [](const wire::payload& page) {
    for (auto block : wire::elements(wire::object{page.text()}["content"]))
      if (auto value = wire::object{block}["text"]; !value.empty())
        return wire::to_string(value);
    return std::string{};
  };
  text = first_text(result);
  for (int64_t page = 2; page <= wire::to_integer(stored["pages"]).value_or(0);) {
    auto next =
        call("read_result",
             wire::writer{}.raw("result_id", stored["result_id"]).number("page", page).finish());
    auto refusal =
        wire::object{wire::object{wire::object{next.text()}["_meta"]}[mcp::meta::refusal]}["code"];
    if (wire::equals(refusal, "rate_limited")) {
      std::this_thread::sleep_for(100ms);
      continue;
    }
    if (!refusal.empty())
      throw cli::stop{cli::exit_code::failed, first_text(next)};
    text += first_text(next);
    ++page;
  }
  return text;
}

json gateway::data(const std::string& tool, const json& arguments) {
  auto result = call(tool, dump(arguments));
  if (mcp::result{result}.is_error())
    throw cli::stop{cli::exit_code::failed, whole_text(result)};
  auto structured = wire::object{result.text()}["structuredContent"];
  if (!structured.empty())
    return cli::or_stop(wire::to_json(structured));
  // A paged result is its structured content as text, and perhaps a note after it.
  auto text = whole_text(result);
  return cli::or_stop(wire::to_json(wire::elements("[" + text).at(0)));
}

std::unique_ptr<gateway> open_gateway(const cli::arguments& typed) {
  auto settings = cli::load_settings({{"MCP_TRANSPORT", "stdio"}});
  if (!settings.origins.contains("LOG_LEVEL"))
    log::set_level(log::level::warning);
  if (typed.has(url_option.name))
    return std::make_unique<remote_gateway>(settings, typed.get(url_option.name));
  return std::make_unique<local_gateway>(std::move(settings));
}

} // namespace graph_os
