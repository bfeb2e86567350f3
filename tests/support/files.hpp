#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace graph_os::test {

/// A fresh folder that is removed with all it holds.
class scratch_folder {
public:
  scratch_folder();
  ~scratch_folder();
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

private:
  std::filesystem::path path_;
};

/// A folder of the public test data beside the checkout. When it is missing, says that the test
/// is skipped.
std::optional<std::filesystem::path> public_data(std::string_view name);

} // namespace graph_os::test
