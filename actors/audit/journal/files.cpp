#include "actors/audit/journal/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <algorithm>

#include "actors/audit/journal/backward_file.hpp"
#include "actors/audit/journal/chain.hpp"
#include "config/base/files.hpp"

namespace graph_os::audit {
namespace {

/// Goes by the records, because a copy or a restore changes a file's own time.
bool is_expired(const log_source& log, const journal_file& file, timestamp cutoff) {
  if (file.newest != journal_file::unknown_time)
    return file.newest < to_rfc3339(cutoff);
  backward_file records{log, file};
  return records.step() && time_of(records.line()) < to_rfc3339(cutoff);
}

descriptor open_to_read(const std::filesystem::path& file) {
  return descriptor{::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
}

} // namespace

std::filesystem::path folder_of(const config::settings& values) {
  return values.state_folder / "audit";
}

std::string file_name(std::string_view chain, size_t part) {
  return fmt::format("{}.{:06}.jsonl", chain, part);
}

std::string_view chain_of(std::string_view name) {
  return name.substr(0, name.find('.'));
}

std::vector<journal_file> folder_log::files() const {
  std::vector<journal_file> found;
  std::error_code cause;
  for (std::filesystem::directory_iterator at{folder_, cause}, end; at != end; at.increment(cause))
    if (auto name = at->path().filename().string(); name.ends_with(".jsonl") && name[0] != '.')
      found.push_back({std::move(name)});
  if (cause && cause != std::errc::no_such_file_or_directory)
    throw std::runtime_error{"the audit folder: " + cause.message()};
  std::ranges::sort(found, {}, &journal_file::name);
  // Sizes come last, so that a file is whole if its chain's next is listed.
  for (auto& file : found)
    if (auto size = std::filesystem::file_size(folder_ / file.name, cause); !cause)
      file.bytes = size;
  return found;
}

std::string folder_log::read(const std::string& name, size_t offset, size_t size) const {
  std::string bytes(size, '\0');
  auto opened = open_to_read(folder_ / name);
  if (!opened && errno == ENOENT)
    return "";
  auto count = opened ? ::pread(opened.get(), bytes.data(), size, static_cast<off_t>(offset)) : -1;
  if (count < 0)
    throw std::system_error{errno, std::generic_category(), name};
  bytes.resize(count);
  return bytes;
}

bool folder_log::is_in_use(const std::string& name) const {
  auto opened = open_to_read(folder_ / name);
  return !opened || ::flock(opened.get(), LOCK_SH | LOCK_NB) != 0;
}

std::vector<journal_file> expired_files(const log_source& log, timestamp cutoff,
                                        const std::function<bool(const journal_file&)>& needed) {
  std::vector<journal_file> expired;
  std::string kept_chain;
  for (const auto& file : log.files()) {
    // Only a chain's start may go: a hole would read as tampering. An empty file is not asked
    // about, since its writer may be just about to lock it.
    if (chain_of(file.name) != kept_chain && file.bytes > 0 && !needed(file) &&
        is_expired(log, file, cutoff))
      expired.push_back(file);
    else
      kept_chain = chain_of(file.name);
  }
  return expired;
}

} // namespace graph_os::audit
