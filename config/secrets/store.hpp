#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "config/base/error.hpp"

namespace graph_os::config {

/// A name is 1 to 128 of `A-Za-z0-9._-`, and starts with no dot.
expected<void> check_secret_name(std::string_view name);

/// What `secret://name` reads: a folder that only its owner can open, shared between processes.
/// Every call blocks on the disk.
class secret_store {
public:
  explicit secret_store(std::filesystem::path folder) : folder_{std::move(folder)} {}

  const std::filesystem::path& folder() const { return folder_; }

  expected<std::optional<std::string>> get(std::string_view name) const;
  expected<void> set(std::string_view name, std::string_view value) const;

  /// Returns whether there was such a secret.
  expected<bool> remove(std::string_view name) const;

  /// The names, sorted.
  expected<std::vector<std::string>> list() const;

  using change = std::function<expected<std::string>(const std::optional<std::string>& current)>;

  /// Stores and returns what `make` gives for the current value. No other thread or process writes
  /// that name meanwhile, so a refresh token is spent once.
  expected<std::string> update(std::string_view name, const change& make) const;

private:
  std::filesystem::path folder_;
};

} // namespace graph_os::config
