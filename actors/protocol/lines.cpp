#include "actors/protocol/lines.hpp"

#include <utility>

#include "actors/protocol/message.hpp"
#include "config/base/text.hpp"

namespace graph_os {
namespace {

constexpr size_t kept_of_long_line = 1024;

std::string_view last_bytes(std::string_view text) {
  return text.substr(text.size() - std::min(text.size(), kept_of_long_line));
}

} // namespace

std::string line_reader::line::id() const {
  if (auto first = rpc::salvage_id(text); !first.empty())
    return first;
  auto last = tail.rfind(R"("id")");
  if (last == std::string::npos)
    return "";
  // Only when the members from there on close the message is this the message's own id.
  auto rest = "{" + tail.substr(last);
  return wire::check(rest, wire::duplicate_keys::allow) ? "" : rpc::salvage_id(rest);
}

void line_reader::append(std::string_view bytes) {
  auto& [text, tail] = current_;
  if (tail.empty() && text.size() + bytes.size() <= longest_) {
    // Room that is never written costs nothing, and each move copies all that came before.
    if (auto needed = text.size() + bytes.size() + wire::check_padding; needed > text.capacity())
      text.reserve(text.size() < rpc::large_text
                       ? needed
                       : std::min(8 * needed, longest_ + wire::check_padding));
    text += bytes;
    return;
  }
  tail = std::string{
      last_bytes(std::string{tail.empty() ? last_bytes(text) : tail}.append(last_bytes(bytes)))};
  text = text.substr(0, kept_of_long_line)
             .append(bytes.substr(0, kept_of_long_line))
             .substr(0, kept_of_long_line);
  text.shrink_to_fit();
}

void line_reader::feed(std::string_view bytes, callback<line> take) {
  for (auto end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    append(bytes.substr(0, end));
    bytes.remove_prefix(end + 1);
    auto whole = std::exchange(current_, {});
    if (whole.text.ends_with('\r'))
      whole.text.pop_back();
    if (!trim(whole.text).empty())
      take(std::move(whole));
  }
  if (!bytes.empty())
    append(bytes);
}

} // namespace graph_os
