#include "actors/audit/journal/backward_file.hpp"

#include <cstring>

#include "actors/audit/journal/chain.hpp"

namespace graph_os::audit {
namespace {

constexpr size_t first_block = 2 << 10;
constexpr size_t largest_block = 128 << 10;

} // namespace

backward_file::backward_file(const log_source& log, const journal_file& file)
    : log_{&log}, name_{file.name} {
  move_to(file.bytes);
}

void backward_file::move_to(size_t position) {
  position_ = buffer_start_ = position;
  line_size_ = 0;
  buffer_.clear();
  block_ = first_block;
}

bool backward_file::read_earlier() {
  if (buffer_start_ == 0)
    return false;
  auto size = std::min(block_, buffer_start_);
  buffer_start_ -= size;
  auto earlier = log_->read(name_, buffer_start_, size);
  if (earlier.empty()) {
    move_to(0);
    return false;
  }
  earlier.resize(size);
  buffer_ = std::move(earlier.append(buffer_, 0, position_ - buffer_start_ - earlier.size()));
  block_ = std::min(block_ * 2, largest_block);
  return true;
}

bool backward_file::step() {
  while (position_ > 0) {
    auto held = position_ - buffer_start_;
    const auto* before =
        held < 2 ? nullptr : static_cast<const char*>(::memrchr(buffer_.data(), '\n', held - 1));
    if (!before && held <= longest_line && read_earlier())
      continue;
    if (position_ == 0)
      break;
    size_t start = before ? before + 1 - buffer_.data() : 0;
    position_ = buffer_start_ + start;
    line_size_ = held - start - (buffer_[held - 1] == '\n' ? 1 : 0);
    if (split_line(line()))
      return true;
  }
  return false;
}

std::string_view backward_file::line() const {
  return std::string_view{buffer_}.substr(position_ - buffer_start_, line_size_);
}

void backward_file::shrink() {
  buffer_ = std::string{line()};
  buffer_.shrink_to_fit();
  buffer_start_ = position_;
}

// The last record that ends by a position is "later" from some position on; this finds the greatest
// position for which it is not.
void backward_file::skip(const std::function<bool(std::string_view, size_t)>& is_later) {
  size_t low = 0;
  size_t high = position_;
  for (auto probe = high; low < high; probe = low + (high - low + 1) / 2) {
    move_to(probe);
    if (step() && is_later(time_of(line()), position_))
      high = position_;
    else
      low = probe;
  }
  move_to(high);
}

} // namespace graph_os::audit
