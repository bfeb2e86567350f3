#include "actors/audit/journal/writer.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

#include "actors/audit/journal/files.hpp"
#include "config/base/crypto.hpp"

namespace graph_os::audit {
namespace {

/// A clock that is set back by less is waited for; by more, it gets a new file.
constexpr auto clock_slack = std::chrono::seconds{1};

constexpr size_t kept_buffer_bytes = 256 << 10;

std::string new_chain_name(timestamp now) {
  auto name = to_rfc3339(now).substr(0, 19);
  std::erase_if(name, [](char c) { return c == '-' || c == ':'; });
  return fmt::format("{}Z-{}", name, random_id(6));
}

// Once a file's times have been asked for, Linux updates its inode with the next write.
bool is_deleted(const descriptor& file) {
  struct statx status{};
  return ::statx(file.get(), "", AT_EMPTY_PATH, STATX_NLINK, &status) != 0 || status.stx_nlink == 0;
}

} // namespace

expected<void> sync_job::run() const {
  for (const auto& file : files)
    if (::fdatasync(file->get()) != 0)
      return fail(system_error());
  // Some file systems cannot sync a folder, and need not.
  if (descriptor opened{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)})
    ::fsync(opened.get());
  return {};
}

writer::writer(std::filesystem::path folder, std::string_view key, writer_limits limits)
    : folder_{std::move(folder)}, limits_{limits}, linker_{key} {}

bool writer::add(std::string_view fields, timestamp now) {
  if (failing_ && backlog_.size() > limits_.backlog_bytes) {
    ++lost_;
    return false;
  }
  std::string opening;
  if (backlog_.empty() && needs_new_file(now)) {
    start_file(now);
    opening = fmt::format(R"(,"chain":"{}")", chain_);
    if (!linker_.key_id().empty())
      opening += fmt::format(R"(,"key_id":"{}")", linker_.key_id());
    if (seq_ > 0)
      opening += fmt::format(R"(,"prev":"{}","prev_time":"{}")", hash_, time_text_);
  }
  advance_clock(now);
  static const auto version = fmt::format(R"(,"v":{})", format_version);
  auto start = backlog_.size();
  backlog_.append(time_lead).append(time_text_).append("\"").append(fields).append(opening);
  backlog_.append(version).append(seq_lead).append(fmt::format_int{++seq_}.c_str());
  hash_ = linker_.link(hash_, std::string_view{backlog_}.substr(start));
  backlog_.append(hash_lead).append(hash_).append("\"}\n");
  file_bytes_ += backlog_.size() - start;
  return true;
}

void writer::advance_clock(timestamp now) {
  timestamp rounded = std::chrono::floor<std::chrono::milliseconds>(now);
  if (rounded > time_) {
    time_ = rounded;
    time_text_ = to_rfc3339(time_);
  }
}

bool writer::needs_new_file(timestamp now) const {
  return !file_ || file_bytes_ >= limits_.file_bytes || now + clock_slack < time_ ||
         std::chrono::floor<std::chrono::days>(now) > file_day_ || is_deleted(*file_);
}

void writer::start_file(timestamp now) {
  if (chain_.empty())
    chain_ = new_chain_name(now);
  if (file_)
    finished_.push_back(std::move(file_));
  ++part_;
  file_bytes_ = 0;
  file_day_ = std::chrono::floor<std::chrono::days>(now);
  if (now + clock_slack < time_)
    time_ = {};
}

expected<void> writer::open_file() {
  if (auto made = make_private_folder(folder_); !made)
    return made;
  descriptor opened{::open((folder_ / file_name(chain_, part_)).c_str(),
                           O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600)};
  if (!opened)
    return fail(system_error());
  // Tells retention, in any process, that the file is in use.
  ::flock(opened.get(), LOCK_EX | LOCK_NB);
  file_ = std::make_shared<const descriptor>(std::move(opened));
  folder_changed_ = true;
  return {};
}

expected<void> writer::write_backlog() {
  if (!file_ && !backlog_.empty())
    if (auto opened = open_file(); !opened)
      return opened;
  while (!backlog_.empty()) {
    auto count = TEMP_FAILURE_RETRY(::write(file_->get(), backlog_.data(), backlog_.size()));
    if (count < 0)
      return fail(system_error());
    backlog_.erase(0, count);
  }
  if (backlog_.capacity() > kept_buffer_bytes)
    backlog_.shrink_to_fit();
  return {};
}

expected<void> writer::flush(timestamp now) {
  auto written = write_backlog();
  failing_ = !written;
  if (failing_ || lost_ == 0)
    return written;
  add(fmt::format(R"(,"event":"records_lost","count":{})", std::exchange(lost_, 0)), now);
  return flush(now);
}

journal_end writer::end() const {
  return {chain_.empty() ? "" : file_name(chain_, part_), file_bytes_ - backlog_.size()};
}

sync_job writer::take_sync_job() {
  sync_job job{std::exchange(finished_, {}), std::exchange(folder_changed_, false) ? folder_ : ""};
  if (file_)
    job.files.push_back(file_);
  return job;
}

} // namespace graph_os::audit
