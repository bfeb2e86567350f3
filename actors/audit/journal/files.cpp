#include "actors/audit/journal/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <algorithm>

#include "actors/audit/journal/backward_file.hpp"
#include "actors/audit/journal/chain.hpp"
#include "config/base/files.hpp"

namespace graph_os::audit {
namespace {

/// Goes by the records, because a copy or a restore changes a file's own time.
bool is_expired(const std::filesystem::path& file, timestamp cutoff) {
  descriptor opened{::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  if (!opened || ::flock(opened.get(), LOCK_SH | LOCK_NB) != 0)
    return false;
  backward_file records{file};
  return records.step() && time_of(records.line()) < to_rfc3339(cutoff);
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

expected<std::vector<std::string>> list_files(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  std::error_code cause;
  for (std::filesystem::directory_iterator at{folder, cause}, end; at != end; at.increment(cause))
    if (auto name = at->path().filename().string(); name.ends_with(".jsonl") && name[0] != '.')
      names.push_back(std::move(name));
  if (cause && cause != std::errc::no_such_file_or_directory)
    return fail("the audit folder cannot be read: {}", cause.message());
  std::sort(names.begin(), names.end());
  return names;
}

std::vector<std::string> expired_files(const std::filesystem::path& folder, timestamp cutoff) {
  std::vector<std::string> expired;
  std::string kept_chain;
  for (const auto& name : list_files(folder).value_or(std::vector<std::string>{})) {
    // Only a chain's start may go: a hole would read as tampering.
    if (chain_of(name) != kept_chain && is_expired(folder / name, cutoff))
      expired.push_back(name);
    else
      kept_chain = chain_of(name);
  }
  return expired;
}

} // namespace graph_os::audit
