#include <set>
#include <utility>

#include "actors/protocol/batch.hpp"
#include "actors/protocol/pointer.hpp"
#include "config/base/json.hpp"
#include "tests/fuzz/targets.hpp"

namespace graph_os::fuzz {
namespace {

/// What nlohmann makes of a text.
struct second_opinion {
  explicit second_opinion(std::string_view text) {
    std::vector<std::set<std::string>> keys;
    using found = json::parse_event_t;
    auto watch = [&](int depth, found event, json& parsed) {
      too_deep |= (event == found::object_start || event == found::array_start) &&
                  size_t(depth) >= wire::max_depth;
      if (event == found::object_start)
        keys.emplace_back();
      else if (event == found::object_end)
        keys.pop_back();
      else if (event == found::key)
        key_twice |= !keys.back().insert(parsed.get<std::string>()).second;
      return true;
    };
    value = json::parse(text, watch, false);
    // It skips a byte order mark and stops at a NUL, and neither is JSON.
    is_json = !value.is_discarded() && !text.starts_with('\xEF') && !text.contains('\0');
  }

  json value;
  bool is_json = false;
  bool too_deep = false;
  bool key_twice = false;
};

/// Whether nlohmann's objection is to a lone surrogate or a huge number, which we let pass.
bool only_past_nlohmann(std::string_view text) {
  try {
    std::ignore = json::parse(text);
    return false;
  } catch (const json::exception& cause) {
    return cause.id == 406 || std::string_view{cause.what()}.contains("surrogate U+");
  }
}

json value_of(std::string_view text) {
  return text.empty() ? json{} : json::parse(text);
}

void check_rejection(const rpc::rejection& refused) {
  auto reply = rpc::parse(rpc::response(refused.id, refused.cause), wire::duplicate_keys::refuse);
  require(reply && reply->id == refused.id && !reply->error.empty(), "a refusal is a response");
}

void check_message(const rpc::message& read, const json& whole) {
  require(string_member(whole, "jsonrpc") == "2.0", "a message names its version");
  require(value_of(read.id) == member(whole, "id"), "the id is the message's");
  if (read.type == rpc::message::kind::response) {
    require(!whole.contains("method") && read.result.empty() != read.error.empty(),
            "a response has a result or an error");
    require(read.error.empty() ? value_of(read.result) == whole["result"]
                               : value_of(read.error) == whole["error"],
            "the result or error is the message's");
    return;
  }
  require(read.is_request() == whole.contains("id"), "a request is what has an id");
  require(json(read.method) == whole["method"], "the method is the message's");
  auto params = wire::writer{}.add_all(read.params).finish();
  auto passed_on = json::parse(rpc::request(read.id, read.method, params));
  require(passed_on["method"] == whole["method"] &&
              passed_on["params"] == (read.params.size() > 0 ? whole["params"] : json::object()),
          "a message that is passed on says the same");
}

void check_reading(const std::expected<rpc::message, rpc::rejection>& read, const json* whole) {
  if (!read)
    check_rejection(read.error());
  else if (whole)
    check_message(*read, *whole);
}

void check_spellings(std::string_view text, const second_opinion& theirs) {
  require(wire::to_json(text) == theirs.value, "to_json gives nlohmann's value");
  require(json::parse(wire::compact(text)) == theirs.value, "compact keeps the value");
  auto canonical = wire::canonical(text);
  require(theirs.key_twice || json::parse(canonical) == theirs.value, "canonical keeps the value");
  require(theirs.key_twice || wire::canonical(canonical) == canonical, "canonical is one spelling");
}

} // namespace

void envelope(std::string_view input) {
  const second_opinion theirs{input};
  auto strict = rpc::check(std::string{input}, wire::duplicate_keys::refuse);
  auto lenient = rpc::check(std::string{input}, wire::duplicate_keys::allow);
  if (theirs.is_json) {
    require(lenient.has_value() == !theirs.too_deep, "JSON passes unless it is too deep");
    require(strict.has_value() == (lenient && !theirs.key_twice), "a key twice is refused");
  } else {
    require(!lenient || only_past_nlohmann(input), "nothing but JSON passes");
    require(!strict || lenient, "a client may send no more than a child");
  }
  if (!strict)
    check_rejection(strict.error());
  if (!lenient)
    return check_rejection(lenient.error());

  auto text = lenient->text();
  require(text.find_first_of("\r\n") == text.npos, "checked text is one line");
  if (theirs.is_json)
    check_spellings(text, theirs);
  check_reading(rpc::read(*lenient), theirs.is_json ? &theirs.value : nullptr);
  if (auto batch = rpc::read_batch(*lenient)) {
    require(!theirs.is_json || batch->size() == theirs.value.size(), "a batch is read whole");
    for (size_t i = 0; i < batch->size(); ++i)
      check_reading((*batch)[i], theirs.is_json ? &theirs.value[i] : nullptr);
  }
}

} // namespace graph_os::fuzz
