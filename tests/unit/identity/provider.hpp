#pragma once

#include <openssl/evp.h>

#include "config/base/crypto.hpp"
#include "config/identity/jws.hpp"
#include "config/identity/openssl.hpp"
#include "tests/support/config.hpp"

namespace graph_os::test {

inline const timestamp start{std::chrono::seconds{1'800'000'000}};
inline const std::string hmac_secret(32, 's');

/// Good claims at `start`, with `changes` merged in; null removes a claim.
inline json claims(const json& changes = json::object()) {
  json all{{"iss", "https://id.example"},
           {"aud", "graph-os"},
           {"sub", "u1"},
           {"scope", "read"},
           {"exp", 1'800'003'600}};
  all.merge_patch(changes);
  return all;
}

inline std::string unsigned_token(const json& header, const json& payload) {
  return to_base64url(dump(header)) + "." + to_base64url(dump(payload));
}

inline std::string hmac_token(const json& payload, const json& header = {{"alg", "HS256"}},
                              std::string_view secret = hmac_secret) {
  auto text = unsigned_token(header, payload);
  return text + "." + to_base64url(keyed_hash{secret}.of({text}));
}

/// A provider's Ed25519 key.
struct signing_key {
  std::string id;
  std::shared_ptr<EVP_PKEY> key{EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free};

  json jwk() const {
    std::string raw(32, '\0');
    auto size = raw.size();
    EVP_PKEY_get_raw_public_key(key.get(), reinterpret_cast<unsigned char*>(raw.data()), &size);
    return {{"kty", "OKP"}, {"crv", "Ed25519"}, {"kid", id}, {"x", to_base64url(raw)}};
  }

  std::string sign(const json& payload) const {
    auto text = unsigned_token({{"alg", "EdDSA"}, {"kid", id}}, payload);
    config::owned<EVP_MD_CTX, EVP_MD_CTX_free> context{EVP_MD_CTX_new()};
    std::string signature(64, '\0');
    auto size = signature.size();
    EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key.get());
    EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                   config::unsigned_bytes(text), text.size());
    return text + "." + to_base64url(signature);
  }
};

/// A home whose settings name a provider that answers discovery, keys and token requests.
struct provider : scratch_home {
  std::vector<signing_key> keys{{"k1"}};
  json next_claims = claims();
  bool down = false;

  provider() {
    environment.insert(
        {{"AUTH_JWT_ISSUER", "https://id.example"}, {"AUTH_JWT_AUDIENCE", "graph-os"}});
    fetcher->answer =
        [this](const config::fetch_request& request) -> expected<config::fetch_response> {
      if (down)
        return fail("no connection");
      json body{{"issuer", "https://id.example"}, {"jwks_uri", "https://id.example/keys"}};
      if (request.url.ends_with("/keys"))
        for (const auto& key : keys)
          body["keys"].push_back(key.jwk());
      if (request.url.ends_with("/token"))
        body["access_token"] = keys.back().sign(next_claims);
      return config::fetch_response{200, {}, dump(body)};
    };
  }

  void use_hmac() {
    write("hmac", hmac_secret);
    environment["AUTH_JWT_SECRET_REF"] = "file://hmac";
  }

  void use_client_credentials() {
    write("client", "a-client-secret");
    environment["KG_IDENTITY_OAUTH2"] =
        R"({"token_url": "https://id.example/token", "client_id": "c", "client_secret": "file://client"})";
  }

  auto asked_for(std::string_view ending) const {
    return std::ranges::count_if(
        fetcher->requests, [&](const auto& request) { return request.url.ends_with(ending); });
  }
};

} // namespace graph_os::test
