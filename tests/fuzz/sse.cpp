#include "transports/upstream/http/sse.hpp"

#include <random>

#include "config/base/text.hpp"
#include "tests/fuzz/targets.hpp"

namespace graph_os::fuzz {
namespace {

struct event_stream {
  /// The type, data and tail of each event.
  std::vector<std::tuple<std::string, std::string, std::string>> events;
  std::string last_id;
  std::optional<std::chrono::milliseconds> retry;

  bool operator==(const event_stream&) const = default;
};

event_stream read_in_pieces(std::string_view bytes, size_t longest_data, size_t longest_piece) {
  std::minstd_rand random{static_cast<unsigned>(bytes.size())};
  upstream::http::sse_parser parser{longest_data};
  event_stream read;
  while (!bytes.empty()) {
    auto piece = bytes.substr(0, 1 + random() % longest_piece);
    bytes.remove_prefix(piece.size());
    for (auto& [type, data] : parser.feed(piece)) {
      require(data.too_long() || data.text.size() <= longest_data, "data is within its limit");
      require(!data.too_long() || data.id().size() <= 1024, "a salvaged id is within its limit");
      read.events.emplace_back(type, data.text, data.tail);
    }
  }
  read.last_id = parser.position().last_event_id;
  read.retry = parser.position().retry;
  return read;
}

/// The algorithm of the HTML standard, on a whole stream. Data lines are joined as ours are.
event_stream read_plainly(std::string_view bytes) {
  event_stream read;
  std::string type, data, id;
  bytes.remove_prefix(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  for (size_t end = 0; (end = bytes.find_first_of("\r\n")) != bytes.npos;) {
    auto line = bytes.substr(0, end);
    bytes.remove_prefix(end + (bytes.substr(end, 2) == "\r\n" ? 2 : 1));
    auto name = line.substr(0, line.find(':'));
    std::string value{line.substr(std::min(line.size(), name.size() + 1))};
    value.erase(0, value.starts_with(' ') ? 1 : 0);
    if (line.empty()) {
      read.last_id = id;
      if (!trim(data).empty())
        read.events.emplace_back(type.empty() ? "message" : type,
                                 data.substr(0, data.size() - (data.ends_with("\r\r") ? 2 : 1)),
                                 "");
      type = data = "";
    } else if (name == "event") {
      type = value;
    } else if (name == "data") {
      data += value + '\r';
    } else if (name == "id" && !value.contains('\0')) {
      id = value;
    }
  }
  return read;
}

} // namespace

void sse(std::string_view input) {
  constexpr size_t whole = 1 << 30;
  for (size_t longest_data : {whole, size_t{48}}) {
    auto at_once = read_in_pieces(input, longest_data, whole);
    for (size_t longest_piece : {1 + input.size() / 128, 2 + input.size() / 4})
      require(read_in_pieces(input, longest_data, longest_piece) == at_once,
              "a stream gives the same events wherever it is split");
    // Only then is every field within its limit.
    if (longest_data == whole && input.size() <= 4096) {
      auto standard = read_plainly(input);
      require(at_once.events == standard.events && at_once.last_id == standard.last_id,
              "the events are those of the standard");
    }
  }
}

} // namespace graph_os::fuzz
