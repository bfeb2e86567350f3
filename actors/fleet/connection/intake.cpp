#include "actors/fleet/connection/intake.hpp"

#include "actors/protocol/batch.hpp"
#include "config/base/text.hpp"

namespace graph_os::fleet {
namespace {

constexpr size_t longest_log_line = 500;
constexpr size_t shortest_secret_line = 16;

// The envelope is left alone, because a secret of digits could match an id.
wire::payload masked(wire::payload part, const config::mask& secrets) {
  if (!secrets.found_in(part.text()))
    return part;
  std::string text{part.text()};
  secrets.apply_to_json(text);
  return wire::payload{std::move(text)};
}

mcp::refusal invalid_answer(std::string_view why) {
  return {mcp::refusal_code::unavailable, fmt::format("its answer is not valid: {}", why),
          mcp::executed::unknown};
}

mcp::outcome result_of(const wire::payload& result, const config::mask& secrets, bool modern) {
  wire::object fields{modern ? result.text() : ""};
  auto given = [&](std::string_view key) {
    auto value = fields[key];
    return value == "null" ? "" : value;
  };
  auto type = given("resultType");
  if (type.empty() || wire::equals(type, "complete"))
    return mcp::result{masked(result, secrets)};
  if (!wire::equals(type, "input_required"))
    return invalid_answer("its resultType is neither complete nor input_required");
  auto requests = given("inputRequests");
  auto state = given("requestState");
  if (requests.empty() && state.empty())
    return invalid_answer("it needs input, but has neither inputRequests nor requestState");
  // The state goes to nobody but the child, which must get it back exactly.
  return mcp::input_needed{masked(result.part(requests), secrets), result.part(state)};
}

heard take_apart(rpc::message& read, upstream::request_id during, const config::mask& secrets,
                 bool modern) {
  const auto& whole = read.text;
  if (read.type != rpc::message::kind::response) {
    auto params = wire::object{whole.text()}["params"];
    return heard_method{std::string{read.id}, std::move(read.method),
                        masked(whole.part(wire::is_object(params) ? params : ""), secrets), during};
  }
  auto request = own_id(read.id);
  if (!read.result.empty())
    return heard_response{request, result_of(whole.part(read.result), secrets, modern)};
  return heard_response{request != 0 ? request : during,
                        rpc::failure{masked(whole.part(read.error), secrets)}};
}

/// Nothing unless the text is an array of messages; many a line of a log starts with a bracket.
std::optional<heard_batch> batch_in(std::string text, upstream::request_id during,
                                    const config::mask& secrets, bool modern) {
  auto read = rpc::check(std::move(text), wire::duplicate_keys::allow).and_then(rpc::read_batch);
  if (!read)
    return std::nullopt;
  heard_batch batch;
  for (auto& one : *read) {
    if (!one)
      return std::nullopt;
    batch.messages.push_back(take_apart(*one, during, secrets, modern));
  }
  return batch;
}

/// A broken response ends its request. A log line that happens to have an "id" must not.
heard broken(std::string_view text, std::string why, upstream::request_id during,
             const config::mask& secrets) {
  wire::object fields{trim(text)};
  bool is_response = !fields["jsonrpc"].empty() && fields["method"].empty();
  auto request = is_response ? own_id(fields["id"]) : 0;
  if (request == 0 && !is_response && (during == 0 || !fields["method"].empty()))
    return heard_noise{log_line(std::string{text}, secrets)};
  return heard_response{request != 0 ? request : during,
                        invalid_answer(log_line(std::move(why), secrets))};
}

} // namespace

upstream::request_id own_id(std::string_view value) {
  return static_cast<upstream::request_id>(
      std::max<int64_t>(wire::to_integer(value).value_or(0), 0));
}

heard digest(upstream::received message, const config::mask& secrets, bool modern) {
  auto& [text, during] = message;
  if (wire::is_array(trim(text)))
    if (auto batch = batch_in(text, during, secrets, modern))
      return std::move(*batch);
  if (!wire::is_object(trim(text)))
    return broken(text, "it is no JSON object", during, secrets);
  if (auto fault = wire::check(text, wire::duplicate_keys::allow))
    return broken(text, std::move(fault->message), during, secrets);
  wire::payload whole{std::move(text)};
  whole = whole.part(trim(whole.text()));
  auto read = rpc::read(whole);
  if (!read)
    return broken(whole.text(), read.error().cause.message(), during, secrets);
  return take_apart(*read, during, secrets, modern);
}

std::string log_line(std::string text, const config::mask& secrets) {
  secrets.apply(text);
  return printable(shortened(text, longest_log_line));
}

config::mask mask_of(const std::vector<std::string>& secrets) {
  auto all = secrets;
  for (const auto& secret : secrets)
    for (auto line : split(secret, "\r\n"))
      if (line.size() >= shortest_secret_line)
        all.emplace_back(line);
  return config::mask{all};
}

} // namespace graph_os::fleet
