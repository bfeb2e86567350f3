#pragma once

#include <filesystem>
#include <memory>

#include "config/base/error.hpp"

struct ssl_ctx_st;

namespace graph_os::http {

using tls_context = std::shared_ptr<ssl_ctx_st>;

/// The listener's certificate chain and key, as their files have them now.
class certificate {
public:
  certificate(std::filesystem::path chain, std::filesystem::path key)
      : chain_{std::move(chain)}, key_{std::move(key)} {}

  /// Reads the files if they have changed. Blocks. After an error the last good pair stays in use,
  /// and the same files give no second error.
  expected<void> refresh();

  const tls_context& context() const { return context_; }

private:
  std::filesystem::path chain_;
  std::filesystem::path key_;
  std::string stamp_;
  tls_context context_;
};

} // namespace graph_os::http
