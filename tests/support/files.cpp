#include "tests/support/files.hpp"

#include <iostream>

#include "config/base/crypto.hpp"

namespace graph_os::test {

scratch_folder::scratch_folder()
    : path_{std::filesystem::temp_directory_path() / ("graph-os-test-" + random_id())} {
  std::filesystem::create_directory(path_);
}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::optional<std::filesystem::path> public_data(std::string_view name) {
  auto folder = std::filesystem::path{"../shared/data"} / name;
  if (std::filesystem::exists(folder))
    return folder;
  std::cout << "skipped: " << folder << " is missing\n";
  return std::nullopt;
}

} // namespace graph_os::test
