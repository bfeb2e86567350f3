#pragma once

#include <string>
#include <string_view>

#include "config/base/json.hpp"
#include "config/identity/keys.hpp"

namespace graph_os::config {

/// Several times what a provider issues for a person in 200 groups.
inline constexpr size_t largest_token = 64 << 10;

/// A signed token, taken apart but not yet checked. It points into the token's text.
struct signed_token {
  std::string algorithm;
  std::string key_id;
  json claims;
  std::string_view signed_part;
  std::string signature;
};

/// Refuses what is no signed access token. The error quotes nothing of it.
expected<signed_token> parse_token(std::string_view text);

bool is_known_algorithm(std::string_view name);

bool signature_matches(const signed_token& token, const verification_key& key);

/// Signs with RS256 and a private key in PEM, or with an HS algorithm and a secret.
expected<std::string> sign_token(const json& claims, std::string_view algorithm,
                                 std::string_view key);

struct key_pair {
  std::string private_pem;
  std::string public_pem;
};

expected<key_pair> generate_rsa_key();

} // namespace graph_os::config
