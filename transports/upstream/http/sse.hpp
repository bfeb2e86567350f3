#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "actors/protocol/lines.hpp"

namespace graph_os::upstream::http {

struct sse_event {
  /// "message" when the event names none.
  std::string type;

  /// Several data lines are joined by CR, which is a line break to JSON as well.
  line_reader::line data;
};

/// Where to take a broken stream up again, and after how long.
struct sse_position {
  std::string last_event_id;
  std::optional<std::chrono::milliseconds> retry;
};

/// Reads a stream of server-sent events, in time linear in its length.
class sse_parser {
public:
  /// Of data past `longest` bytes, only the two ends are kept.
  explicit sse_parser(size_t longest) : longest_{longest}, data_{longest} {}

  /// The events that `bytes` completes, but for those whose data is blank.
  std::vector<sse_event> feed(std::string_view bytes);

  const sse_position& position() const { return position_; }

  /// Whether the event that is being read is already too long.
  bool overflowing() const { return data_bytes_ > longest_; }

private:
  enum class place : uint8_t { name, value_start, value };

  void read(std::string_view part_of_line);
  void end_name();
  void end_line(std::vector<sse_event>& events);
  void dispatch(std::vector<sse_event>& events);
  void add_data(std::string_view bytes);

  size_t longest_;
  line_reader data_;
  size_t data_bytes_ = 0;
  bool has_data_ = false;
  std::string type_;
  std::string id_;
  sse_position position_;

  place place_ = place::name;
  std::string name_;
  std::string value_;
  bool first_line_ = true;
  bool after_cr_ = false;
};

} // namespace graph_os::upstream::http
