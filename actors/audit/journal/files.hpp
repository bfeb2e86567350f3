#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "actors/audit/journal/source.hpp"
#include "config/base/error.hpp"
#include "config/base/time.hpp"
#include "config/settings/settings.hpp"

namespace graph_os::audit {

std::filesystem::path folder_of(const config::settings& values);

/// A chain lies in the files CHAIN.000001.jsonl, CHAIN.000002.jsonl and so on.
std::string file_name(std::string_view chain, size_t part);

std::string_view chain_of(std::string_view name);

/// The journal files in a folder. One that does not exist has none.
class folder_log final : public log_source {
public:
  explicit folder_log(std::filesystem::path folder) : folder_{std::move(folder)} {}

  std::vector<journal_file> files() const override;
  std::string read(const std::string& name, size_t offset, size_t size) const override;

  /// Whether a running process may still write to the file.
  bool is_in_use(const std::string& name) const;

  const std::filesystem::path& path() const { return folder_; }

private:
  std::filesystem::path folder_;
};

/// The files whose last record is older than `cutoff`, and that are not `needed`. Blocks, and
/// throws as the source does.
std::vector<journal_file> expired_files(const log_source& log, timestamp cutoff,
                                        const std::function<bool(const journal_file&)>& needed);

} // namespace graph_os::audit
