#pragma once

#include <filesystem>

#include "actors/storage/storage.hpp"

namespace graph_os::storage {

/// Opens a file of the embedded engine as it is, and changes nothing in its folder. Fails as `busy`
/// while another process has it open.
std::unique_ptr<connection> read_sqlite_file(const std::filesystem::path& file);

} // namespace graph_os::storage
