#pragma once

#include <memory>
#include <string>

#include "config/secrets/http_fetcher.hpp"
#include "config/secrets/store.hpp"
#include "config/settings/reference.hpp"
#include "config/settings/settings.hpp"

namespace graph_os::config {

/// Turns secret references into their values. Safe to share between threads.
class secrets {
public:
  /// `fetcher` may be null where nothing reads `vault://` or asks a provider.
  secrets(const settings& values, std::shared_ptr<const http_fetcher> fetcher);

  /// Reads the secret afresh, so a rotated one needs no restart, and remembers it for masking.
  /// Blocks. An error names the reference, but no file path or endpoint.
  expected<std::string> resolve(std::string_view reference) const;

  const secret_store& store() const { return store_; }
  const http_fetcher& fetcher() const { return *fetcher_; }
  const string_map& environment() const { return environment_; }

private:
  expected<std::string> read(std::string_view reference) const;
  expected<std::string> read_vault(std::string_view location) const;

  string_map environment_;
  std::filesystem::path config_folder_;
  std::string vault_addr_;
  std::string vault_namespace_;
  std::string vault_token_ref_;
  secret_store store_;
  std::shared_ptr<const http_fetcher> fetcher_;
};

using secrets_ptr = std::shared_ptr<const secrets>;

/// The file behind a `file://` reference; empty for any other kind.
std::filesystem::path referenced_file(std::string_view reference, const settings& values);

/// Editors and `echo` add these, and no one means them to be part of a secret.
std::string without_bom_and_newline(std::string text);

} // namespace graph_os::config
