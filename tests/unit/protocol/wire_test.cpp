#include <catch2/catch.hpp>
#include <random>

#include "actors/protocol/display.hpp"
#include "actors/protocol/headers.hpp"
#include "actors/protocol/lines.hpp"
#include "config/base/json.hpp"

using namespace graph_os;
using Catch::Contains;

namespace {

json random_value(std::mt19937& random, int depth = 0) {
  static const std::vector<std::string> pieces{"a", "\"", "\\", "\n",   "é",           "😀",
                                               "}", "]",  ",",  "\x01", "longer piece"};
  std::string text;
  for (auto left = random() % 5; left > 0; --left)
    text += pieces[random() % pieces.size()];
  auto kind = depth == 0 ? 5 + random() % 2 : random() % (depth < 4 ? 7 : 5);
  std::vector<json> scalars{nullptr, true, static_cast<int>(random()),
                            static_cast<double>(random()) / 7, text};
  if (kind < 5)
    return scalars[kind];
  auto container = kind == 5 ? json::array() : json::object();
  for (auto left = random() % 5; left > 0; --left)
    (kind == 5 ? container.emplace_back() : container[text + std::to_string(left)]) =
        random_value(random, depth + 1);
  return container;
}

int code_of(std::string text) {
  auto parsed = rpc::parse(std::move(text), wire::duplicate_keys::refuse);
  return parsed ? 0 : parsed.error().cause.code();
}

} // namespace

TEST_CASE("any value reads the same as nlohmann reads it, however it is spelled") {
  std::mt19937 random{2};
  for (int i = 0; i < 500; ++i) {
    auto value = random_value(random);
    auto text = value.dump(i % 2 == 0 ? -1 : 2, ' ', i % 3 == 0);
    REQUIRE_FALSE(wire::check(text, wire::duplicate_keys::refuse));
    REQUIRE(!text.contains('\n'));
    REQUIRE(wire::to_json(text).value() == value);
    REQUIRE(wire::canonical(text) == wire::canonical(value.dump()));
    REQUIRE(json::parse(wire::canonical(text)) == value);
    REQUIRE(wire::object{text}.size() + wire::elements(text).size() == value.size());
  }
}

TEST_CASE("a damaged text is accepted exactly when nlohmann accepts it") {
  std::mt19937 random{3};
  constexpr std::string_view noise = "{}[],:\"\\ 0-.tn\n";
  for (int i = 0; i < 20000; ++i) {
    auto text = random_value(random).dump();
    auto at = random() % text.size();
    text.replace(at, random() % 2, random() % 2, noise[random() % noise.size()]);
    INFO(text);
    bool valid = json::accept(text);
    REQUIRE(!wire::check(text, wire::duplicate_keys::allow) == valid);
  }
}

TEST_CASE("lone surrogates and big numbers pass unchanged") {
  std::string text = R"({"a":"\ud83d","b":123456789012345678901234567890,"c":1.50})";
  REQUIRE_FALSE(wire::check(text, wire::duplicate_keys::refuse));
  wire::object fields{text};
  CHECK(wire::to_string(fields["a"]) == "\uFFFD");
  CHECK(wire::with_member(fields, "a", "1") ==
        R"({"a":1,"b":123456789012345678901234567890,"c":1.50})");
}

TEST_CASE("each kind of bad message gets the code that JSON-RPC names") {
  CHECK(code_of(R"({"jsonrpc":"2.0","id":1,"method":"ping"})") == 0);
  CHECK(code_of(R"({"jsonrpc":"2.0","id":1,"method":"ping")") == rpc::parse_error);
  CHECK(code_of(R"({"jsonrpc":"2.0","id":1,"method":"ping"}{})") == rpc::parse_error);
  CHECK(code_of("") == rpc::parse_error);
  CHECK(code_of("7") == rpc::invalid_request);
  CHECK(code_of(R"({"jsonrpc":"2.0","id":null,"method":"ping"})") == rpc::invalid_request);
  CHECK(code_of(R"({"jsonrpc":"2.0","id":1.5,"method":"ping"})") == rpc::invalid_request);
  CHECK(code_of(R"({"jsonrpc":"2.0","id":1,"method":"a","\u006dethod":"b"})") ==
        rpc::invalid_request);
  auto nested = [](size_t depth) {
    return R"({"jsonrpc":"2.0","method":"a","x":)" + std::string(depth, '[') +
           std::string(depth, ']') + "}";
  };
  CHECK(code_of(nested(127)) == 0);
  CHECK(code_of(nested(128)) == rpc::invalid_request);
  CHECK(code_of(nested(100'000)) == rpc::invalid_request);
}

TEST_CASE("a line over the limit is reported with its id and the next line arrives") {
  std::string padding(5000, 'x');
  auto stream = R"({"id":7,"result":")" + padding + "\"}\n" + R"({"result":{"id":1,"a":")" +
                padding + "\"},\"id\":\"b\"}\r\n\nshort\r\n";
  auto piece = GENERATE(1, 700, 100'000);
  line_reader reader{2000};
  std::vector<std::string> seen;
  for (size_t at = 0; at < stream.size(); at += piece)
    reader.feed(std::string_view{stream}.substr(at, piece), [&](line_reader::line line) {
      seen.push_back(line.too_long() ? line.id() : line.text);
    });
  CHECK(seen == std::vector<std::string>{"7", "\"b\"", "short"});
}

TEST_CASE("headers made from arguments match them, and no others do") {
  auto params = mcp::header_params(json::parse(R"({"properties":{
    "where":{"type":"string","x-mcp-header":"Where"},"n":{"type":"integer","x-mcp-header":"N"}}})"))
                    .value();
  std::string_view arguments = R"({"where":" Zürich\n","n":42.0})";
  auto headers = mcp::param_headers(params, arguments);
  CHECK(headers.at(0).second == "42");
  CHECK_FALSE(mcp::param_mismatch(params, arguments, headers));
  CHECK(mcp::param_mismatch(params, R"({"where":"Bern","n":42})", headers));
  CHECK(mcp::param_mismatch(params, arguments, {}));
  CHECK_FALSE(mcp::header_params(json::parse(R"({"items":{"type":"string","x-mcp-header":"A"}})")));
}

TEST_CASE("long, padded or hidden text cannot push another argument out of a form") {
  json arguments{{"a", std::string(100'000, 'x')},
                 {"b", "ls" + std::string(900, ' ') + "; rm"},
                 {"nested", {{"filler", std::string(100'000, 'y')}, {"path", "/etc/\u202Egpj"}}}};
  auto shown = show_arguments(arguments.dump(), 2000);
  CHECK(shown.size() < 3000);
  CHECK_THAT(shown, Contains("ls[900 spaces]; rm") && Contains("/etc/\\u202Egpj") &&
                        Contains("NOT SHOWN"));
}
