#include "transports/upstream/http/sse.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace graph_os::upstream::http {
namespace {

/// For the name of a field, and for any value but data.
constexpr size_t longest_field = 4096;

/// Keeps one byte more than fits, as the sign that the field was too long.
void append_field(std::string& field, std::string_view bytes) {
  field += bytes.substr(0, longest_field + 1 - field.size());
}

} // namespace

std::vector<sse_event> sse_parser::feed(std::string_view bytes) {
  std::vector<sse_event> events;
  while (!bytes.empty()) {
    if (std::exchange(after_cr_, false) && bytes.front() == '\n') {
      bytes.remove_prefix(1);
      continue;
    }
    size_t length =
        std::ranges::find_if(bytes, [](char c) { return c == '\n' || c == '\r'; }) - bytes.begin();
    read(bytes.substr(0, length));
    if (length == bytes.size())
      break;
    after_cr_ = bytes[length] == '\r';
    bytes.remove_prefix(length + 1);
    end_line(events);
  }
  return events;
}

void sse_parser::read(std::string_view part) {
  if (place_ == place::name) {
    auto colon = part.find(':');
    append_field(name_, part.substr(0, colon));
    if (colon == std::string_view::npos)
      return;
    part.remove_prefix(colon + 1);
    end_name();
  }
  if (part.empty())
    return;
  if (std::exchange(place_, place::value) == place::value_start && part.front() == ' ')
    part.remove_prefix(1);
  if (name_ == "data")
    add_data(part);
  else
    append_field(value_, part);
}

void sse_parser::end_name() {
  if (std::exchange(first_line_, false) && name_.starts_with("\xEF\xBB\xBF"))
    name_.erase(0, 3);
  if (name_ == "data" && std::exchange(has_data_, true))
    add_data("\r");
  place_ = place::value_start;
}

void sse_parser::end_line(std::vector<sse_event>& events) {
  if (place_ == place::name) {
    end_name();
    if (name_.empty())
      dispatch(events);
  }
  if (name_ == "event") {
    type_ = value_;
  } else if (name_ == "id") {
    if (value_.size() <= longest_field && !value_.contains('\0'))
      id_ = value_;
  } else if (name_ == "retry") {
    uint32_t wait = 0;
    const auto* end = value_.data() + value_.size();
    if (auto parsed = std::from_chars(value_.data(), end, wait);
        parsed.ec == std::errc{} && parsed.ptr == end)
      position_.retry = std::chrono::milliseconds{wait};
  }
  name_.clear();
  value_.clear();
  place_ = place::name;
}

void sse_parser::dispatch(std::vector<sse_event>& events) {
  position_.last_event_id = id_;
  if (std::exchange(has_data_, false))
    data_.feed("\n", [&](line_reader::line data) {
      events.push_back({type_.empty() ? "message" : type_, std::move(data)});
    });
  type_.clear();
  data_bytes_ = 0;
}

void sse_parser::add_data(std::string_view bytes) {
  data_bytes_ += bytes.size();
  // Without a line feed, no line is completed.
  data_.feed(bytes, {});
}

} // namespace graph_os::upstream::http
