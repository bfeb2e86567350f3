#include "config/identity/keys.hpp"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <algorithm>

#include "config/base/crypto.hpp"
#include "config/base/json.hpp"
#include "config/identity/openssl.hpp"

namespace graph_os::config {
namespace {

constexpr size_t most_keys = 100;

std::vector<std::string_view> fitting_algorithms(EVP_PKEY* key) {
  if (EVP_PKEY_is_a(key, "RSA") != 0 && EVP_PKEY_get_bits(key) >= 2048)
    return {"RS256", "RS384", "RS512", "PS256", "PS384", "PS512"};
  if (EVP_PKEY_is_a(key, "ED25519") != 0)
    return {"EdDSA", "Ed25519"};
  if (EVP_PKEY_is_a(key, "ED448") != 0)
    return {"EdDSA", "Ed448"};
  std::array<char, 64> group{};
  EVP_PKEY_get_group_name(key, group.data(), group.size(), nullptr);
  for (auto [curve, algorithm] :
       {std::pair<std::string_view, std::string_view>{"prime256v1", "ES256"},
        {"secp384r1", "ES384"},
        {"secp521r1", "ES512"}})
    if (curve == group.data())
      return {algorithm};
  return {};
}

/// Takes `key`, and adds it unless it is null, weak or of another algorithm than `only`.
void add_public_key(key_set& keys, EVP_PKEY* key, std::string_view id, std::string_view only) {
  if (key == nullptr)
    return;
  auto added = std::make_shared<verification_key>();
  added->public_key.reset(key, EVP_PKEY_free);
  added->id = id;
  added->algorithms = fitting_algorithms(key);
  std::erase_if(added->algorithms, [&](auto name) { return !only.empty() && name != only; });
  added->material = written_text([&](BIO* out) { PEM_write_bio_PUBKEY(out, key); });
  if (!added->algorithms.empty() && keys.size() < most_keys)
    keys.push_back(std::move(added));
}

EVP_PKEY* key_from_parameters(const char* type, OSSL_PARAM_BLD* builder) {
  owned<OSSL_PARAM, OSSL_PARAM_free> parameters{OSSL_PARAM_BLD_to_param(builder)};
  owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context{
      EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr)};
  EVP_PKEY* key = nullptr;
  if (EVP_PKEY_fromdata_init(context.get()) == 1)
    EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY, parameters.get());
  return key;
}

EVP_PKEY* key_from_jwk(const json& jwk) {
  auto bytes = [&](std::string_view name) {
    return from_base64(string_member(jwk, name)).value_or("");
  };
  auto number = [&](std::string_view name) {
    auto value = bytes(name);
    return owned<BIGNUM, BN_free>{
        BN_bin2bn(unsigned_bytes(value), static_cast<int>(value.size()), nullptr)};
  };
  auto type = string_member(jwk, "kty");
  std::string curve{string_member(jwk, "crv")};
  owned<OSSL_PARAM_BLD, OSSL_PARAM_BLD_free> builder{OSSL_PARAM_BLD_new()};
  if (type == "RSA") {
    auto modulus = number("n");
    auto exponent = number("e");
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
    return key_from_parameters("RSA", builder.get());
  }
  if (type != "EC" && (type != "OKP" || (curve != "Ed25519" && curve != "Ed448")))
    return nullptr;
  auto point = type == "EC" ? '\4' + bytes("x") + bytes("y") : bytes("x");
  OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(),
                                   point.size());
  OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME, curve.c_str(), 0);
  return key_from_parameters(type == "EC" ? "EC" : curve.c_str(), builder.get());
}

EVP_PKEY* key_from_pem_block(std::string_view label, const unsigned char* der, long size) {
  if (label == PEM_STRING_PUBLIC)
    return d2i_PUBKEY(nullptr, &der, size);
  if (label == PEM_STRING_RSA_PUBLIC)
    return d2i_PublicKey(EVP_PKEY_RSA, nullptr, &der, size);
  owned<X509, X509_free> certificate{label == PEM_STRING_X509 ? d2i_X509(nullptr, &der, size)
                                                              : nullptr};
  return certificate ? X509_get_pubkey(certificate.get()) : nullptr;
}

expected<key_set> at_least_one(key_set keys) {
  // Left in this thread's queue, these would pass for the errors of its next TLS call.
  ERR_clear_error();
  if (keys.empty())
    return fail(
        "it holds no public signing key: RSA of 2048 bits or more, P-256, P-384, P-521, "
        "Ed25519 or Ed448");
  return keys;
}

} // namespace

verification_key::~verification_key() {
  wipe(material);
}

bool verification_key::allows(std::string_view algorithm) const {
  return std::ranges::contains(algorithms, algorithm);
}

expected<key_set> hmac_key(std::string_view secret) {
  if (secret.size() < 32)
    return fail("the secret must be 32 bytes or more");
  if (secret.contains("-----BEGIN"))
    return fail("this is a PEM key, not an HMAC secret; use AUTH_JWT_PUBLIC_KEY");
  auto key = std::make_shared<verification_key>();
  key->algorithms = {"HS256", "HS384", "HS512"};
  key->material = secret;
  return key_set{key};
}

expected<key_set> pem_keys(std::string_view text) {
  key_set keys;
  owned<BIO, BIO_free> input{BIO_new_mem_buf(text.data(), static_cast<int>(text.size()))};
  char* label = nullptr;
  char* header = nullptr;
  unsigned char* der = nullptr;
  for (long size = 0; PEM_read_bio(input.get(), &label, &header, &der, &size) == 1;) {
    add_public_key(keys, key_from_pem_block(label, der, size), "", "");
    OPENSSL_free(label);
    OPENSSL_free(header);
    OPENSSL_free(der);
  }
  return at_least_one(std::move(keys));
}

expected<key_set> jwks_keys(std::string_view text) {
  key_set keys;
  auto document = json::parse(text, nullptr, false);
  for (const auto& jwk : member(document, "keys")) {
    auto use = string_member(jwk, "use");
    const auto& operations = member(jwk, "key_ops");
    if ((use.empty() || use == "sig") &&
        (operations.is_null() ||
         std::find(operations.begin(), operations.end(), "verify") != operations.end()))
      add_public_key(keys, key_from_jwk(jwk), string_member(jwk, "kid"), string_member(jwk, "alg"));
  }
  return at_least_one(std::move(keys));
}

} // namespace graph_os::config
