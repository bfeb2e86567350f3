#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/base/error.hpp"

struct evp_pkey_st;

namespace graph_os::config {

/// A key that checks signatures: a public key, or an HMAC secret.
struct verification_key {
  /// The `kid`, when the key has one.
  std::string id;

  /// The algorithms that it may be used with. A public key never has an HMAC one.
  std::vector<std::string_view> algorithms;

  /// The public key in PEM, or the secret.
  std::string material;
  std::shared_ptr<evp_pkey_st> public_key;

  ~verification_key();

  bool allows(std::string_view algorithm) const;
};

using key_ptr = std::shared_ptr<const verification_key>;
using key_set = std::vector<key_ptr>;

expected<key_set> hmac_key(std::string_view secret);

/// Every public key and certificate in PEM text.
expected<key_set> pem_keys(std::string_view text);

/// The signing keys of a JSON Web Key Set. Keys of other kinds and uses are left out.
expected<key_set> jwks_keys(std::string_view text);

} // namespace graph_os::config
