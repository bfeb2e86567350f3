#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/base/error.hpp"
#include "config/base/time.hpp"
#include "config/settings/settings.hpp"

namespace graph_os::audit {

std::filesystem::path folder_of(const config::settings& values);

/// A chain lies in the files CHAIN.000001.jsonl, CHAIN.000002.jsonl and so on.
std::string file_name(std::string_view chain, size_t part);

std::string_view chain_of(std::string_view name);

/// The names of the journal files, sorted, which puts each chain's together and in order. A folder
/// that does not exist has none.
expected<std::vector<std::string>> list_files(const std::filesystem::path& folder);

/// The files whose last record is older than `cutoff`, and that no running process still writes to.
/// Blocks, and throws `std::system_error`.
std::vector<std::string> expired_files(const std::filesystem::path& folder, timestamp cutoff);

} // namespace graph_os::audit
