#include "transports/upstream/pipe/write_queue.hpp"

#include <sys/uio.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <utility>

namespace graph_os::upstream {

bool write_queue::add(std::string text, request_id request) {
  if (bytes_ >= most_bytes_)
    return false;
  text += '\n';
  bytes_ += text.size();
  lines_.push_back({std::move(text), request});
  return true;
}

void write_queue::withdraw(request_id request) {
  auto found = std::find_if(lines_.begin() + (written_ > 0 ? 1 : 0), lines_.end(),
                            [request](const line& one) { return one.request == request; });
  if (found == lines_.end())
    return;
  bytes_ -= found->text.size();
  lines_.erase(found);
}

write_queue::progress write_queue::write_to(int fd) {
  while (!lines_.empty()) {
    std::array<iovec, 128> pieces;
    auto count = std::min(lines_.size(), pieces.size());
    for (size_t i = 0, skipped = written_; i < count; ++i, skipped = 0)
      pieces[i] = {lines_[i].text.data() + skipped, lines_[i].text.size() - skipped};
    auto taken = TEMP_FAILURE_RETRY(::writev(fd, pieces.data(), static_cast<int>(count)));
    if (taken < 0)
      return errno == EAGAIN ? progress::blocked : progress::broken;
    consume(taken);
  }
  return progress::done;
}

void write_queue::consume(size_t count) {
  for (written_ += count; !lines_.empty() && written_ >= lines_.front().text.size();
       lines_.pop_front()) {
    written_ -= lines_.front().text.size();
    bytes_ -= lines_.front().text.size();
  }
}

std::vector<request_id> write_queue::clear() {
  std::vector<request_id> unwritten;
  // A child may act on a last line that lacks only its line break.
  if (!lines_.empty() && written_ + 1 == lines_.front().text.size())
    lines_.pop_front();
  for (const auto& one : std::exchange(lines_, {}))
    if (one.request != 0)
      unwritten.push_back(one.request);
  bytes_ = written_ = 0;
  return unwritten;
}

} // namespace graph_os::upstream
