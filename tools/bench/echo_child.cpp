// The benchmark's child: an MCP server on stdio that costs as little as it can, so that what is
// measured is the gateway in front of it. It speaks the older era, which every peer understands.
// Given a port, it serves streamable HTTP there instead.

#include <malloc.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <limits>

#include "actors/protocol/lines.hpp"
#include "actors/protocol/message.hpp"
#include "tools/bench/echo_http.hpp"

namespace {

using namespace graph_os;

std::string tool(std::string_view name, std::string_view description, bool read_only,
                 std::string_view schema) {
  return wire::writer{}
      .text("name", name)
      .text("description", description)
      .raw("inputSchema", schema)
      .raw("annotations", wire::writer{}.flag("readOnlyHint", read_only).finish())
      .finish();
}

std::string tool_list() {
  constexpr std::string_view text =
      R"({"type":"object","properties":{"text":{"type":"string"}},"required":["text"]})";
  constexpr std::string_view bytes =
      R"({"type":"object","properties":{"bytes":{"type":"integer"}},"required":["bytes"]})";
  const std::array tools{tool("echo", "Returns the text", true, text),
                         tool("store", "Returns the text, as a write", false, text),
                         tool("measure", "Returns the length of the text", true, text),
                         tool("fill", "Returns that many bytes of lines", true, bytes)};
  return wire::writer{}.raw("tools", wire::array_of(tools)).finish();
}

/// A JSON string of lines of 100 bytes.
std::string filler(size_t bytes) {
  const std::string line = std::string(99, 'x') + "\\n";
  std::string text = "\"";
  text.reserve(bytes + bytes / 100 + 2);
  for (size_t i = 0; i < bytes / 100; ++i)
    text += line;
  text += '"';
  return text;
}

std::string text_result(std::string_view text) {
  return std::string{R"({"content":[{"type":"text","text":)"}.append(text).append("}]}");
}

std::string call(const wire::object& params) {
  const wire::object arguments{params["arguments"]};
  if (wire::equals(params["name"], "measure"))
    return text_result(wire::quote(std::to_string(arguments["text"].size() - 2) + " bytes"));
  if (wire::equals(params["name"], "fill"))
    return text_result(filler(wire::to_integer(arguments["bytes"]).value_or(0)));
  return text_result(arguments["text"]);
}

std::string initialize(const wire::object& params) {
  return wire::writer{}
      .raw("protocolVersion", params["protocolVersion"])
      .raw("capabilities", R"({"tools":{}})")
      .raw("serverInfo", R"({"name":"echo-child","version":"1"})")
      .finish();
}

std::string respond(const wire::object& request) {
  const auto id = request["id"];
  const auto method = request["method"];
  const wire::object params{request["params"]};
  if (wire::equals(method, "tools/call"))
    return rpc::response(id, call(params));
  if (wire::equals(method, "tools/list"))
    return rpc::response(id, tool_list());
  if (wire::equals(method, "initialize"))
    return rpc::response(id, initialize(params));
  if (wire::equals(method, "ping"))
    return rpc::response(id, "{}");
  return rpc::response(id, rpc::make_failure(rpc::method_not_found, "Method not found"));
}

/// Empty for a message that is no request.
std::string answer(std::string_view text) {
  const wire::object message{text};
  return message["id"].empty() || message["method"].empty() ? "" : respond(message);
}

} // namespace

int main(int count, char** words) {
  if (count == 2)
    return bench::serve_http(static_cast<uint16_t>(std::stoi(words[1])), answer);
  // Or else the pages of each large answer are faulted in afresh, several times over.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
  line_reader lines{std::numeric_limits<size_t>::max() / 2};
  std::string out;
  std::array<char, 1 << 16> buffer{};
  for (ssize_t size = 0; (size = read(STDIN_FILENO, buffer.data(), buffer.size())) > 0;) {
    lines.feed({buffer.data(), static_cast<size_t>(size)}, [&](line_reader::line line) {
      if (auto response = answer(line.text); !response.empty())
        out.append(response).append("\n");
    });
    if (std::fwrite(out.data(), 1, out.size(), stdout) != out.size() || std::fflush(stdout) != 0)
      return 1;
    out.clear();
  }
}
