#include "config/identity/jws.hpp"

#include <openssl/err.h>
#include <openssl/rsa.h>
#include <jwt/algorithm.hpp>

#include "config/base/crypto.hpp"
#include "config/base/text.hpp"
#include "config/identity/openssl.hpp"

namespace graph_os::config {
namespace {

/// How a signature is made or checked: by cpp-jwt, or by OpenSSL where that lacks the algorithm.
/// cpp-jwt reads the key anew for each check, which takes ten times as long as checking an RSA
/// signature and so would let forged tokens hold up real ones.
struct signature_method {
  std::string_view name;
  jwt::sign_func_t sign = nullptr;
  jwt::verify_func_t verify = nullptr;
  const char* digest = nullptr;
};

namespace algo = jwt::algo;

const std::array<signature_method, 15> signature_methods{{
    {"HS256", jwt::HMACSign<algo::HS256>::sign},
    {"HS384", jwt::HMACSign<algo::HS384>::sign},
    {"HS512", jwt::HMACSign<algo::HS512>::sign},
    {"RS256", jwt::PEMSign<algo::RS256>::sign, nullptr, "SHA256"},
    {"RS384", nullptr, nullptr, "SHA384"},
    {"RS512", nullptr, nullptr, "SHA512"},
    {"ES256", nullptr, jwt::PEMSign<algo::ES256>::verify},
    {"ES384", nullptr, jwt::PEMSign<algo::ES384>::verify},
    {"ES512", nullptr, jwt::PEMSign<algo::ES512>::verify},
    {"PS256", nullptr, nullptr, "SHA256"},
    {"PS384", nullptr, nullptr, "SHA384"},
    {"PS512", nullptr, nullptr, "SHA512"},
    {"EdDSA"},
    {"Ed25519"},
    {"Ed448"},
}};

const signature_method* method_named(std::string_view name) {
  const auto* found = std::ranges::find(signature_methods, name, &signature_method::name);
  return found == signature_methods.end() ? nullptr : found;
}

jwt::string_view jwt_view(std::string_view text) {
  return {text.data(), text.size()};
}

bool openssl_verifies(const signed_token& token, EVP_PKEY* key, const char* digest) {
  owned<EVP_MD_CTX, EVP_MD_CTX_free> context{EVP_MD_CTX_new()};
  EVP_PKEY_CTX* options = nullptr;
  if (EVP_DigestVerifyInit_ex(context.get(), &options, digest, nullptr, nullptr, key, nullptr) != 1)
    return false;
  if (token.algorithm.starts_with("PS") &&
      (EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING) != 1 ||
       EVP_PKEY_CTX_set_rsa_pss_saltlen(options, RSA_PSS_SALTLEN_DIGEST) != 1))
    return false;
  return EVP_DigestVerify(context.get(), unsigned_bytes(token.signature), token.signature.size(),
                          unsigned_bytes(token.signed_part), token.signed_part.size()) == 1;
}

/// One spelling only, so that one signature makes one token.
std::string decoded_segment(std::string_view segment) {
  auto bytes = from_base64(segment).value_or("");
  return to_base64url(bytes) == segment ? bytes : "";
}

json json_segment(std::string_view segment) {
  auto text = decoded_segment(segment);
  // The parser would take a NUL for the end.
  return !text.contains('\0') ? json::parse(text, nullptr, false) : json{};
}

bool is_access_token_type(const json& header) {
  auto type = lower(string_member(header, "typ"));
  if (type.starts_with("application/"))
    type.erase(0, type.find('/') + 1);
  return !header.contains("typ") || type == "jwt" || type == "at+jwt";
}

} // namespace

expected<signed_token> parse_token(std::string_view text) {
  if (text.size() > largest_token)
    return fail("the token is larger than {} bytes", largest_token);
  if (std::ranges::count(text, '.') != 2)
    return fail("the token is not a signed JWT");
  auto first = text.find('.');
  auto second = text.rfind('.');
  auto header = json_segment(text.substr(0, first));
  signed_token token{.algorithm = std::string{string_member(header, "alg")},
                     .key_id = std::string{string_member(header, "kid")},
                     .claims = json_segment(text.substr(first + 1, second - first - 1)),
                     .signed_part = text.substr(0, second),
                     .signature = decoded_segment(text.substr(second + 1))};
  if (!header.is_object() || !token.claims.is_object() || token.signature.empty() ||
      (header.contains("kid") && !header["kid"].is_string()))
    return fail("the token is not a signed JWT");
  if (!is_access_token_type(header))
    return fail("the token is not an access token");
  if (header.contains("crit"))
    return fail("the token needs an extension that is not supported");
  return token;
}

bool is_known_algorithm(std::string_view name) {
  return method_named(name) != nullptr;
}

bool signature_matches(const signed_token& token, const verification_key& key) {
  const auto* method = method_named(token.algorithm);
  if (method == nullptr || !key.allows(token.algorithm))
    return false;
  auto material = jwt_view(key.material);
  auto signed_part = jwt_view(token.signed_part);
  // cpp-jwt's own comparison of an HMAC is not in constant time.
  if (!key.public_key)
    return same_secret(method->sign(material, signed_part).first, token.signature);
  bool matches =
      method->verify != nullptr
          ? method->verify(material, signed_part, jwt_view(to_base64url(token.signature))).first
          : openssl_verifies(token, key.public_key.get(), method->digest);
  ERR_clear_error();
  return matches;
}

expected<std::string> sign_token(const json& claims, std::string_view algorithm,
                                 std::string_view key) {
  const auto* method = method_named(algorithm);
  if (method == nullptr || method->sign == nullptr)
    return fail("tokens cannot be signed with {}", algorithm);
  auto token = fmt::format("{}.{}", to_base64url(dump({{"alg", algorithm}, {"typ", "JWT"}})),
                           to_base64url(dump(claims)));
  auto [signature, failed] = method->sign(jwt_view(key), jwt_view(token));
  if (failed)
    return fail("the key is not an unencrypted private RSA key in PEM");
  return token.append(".").append(to_base64url(signature));
}

expected<key_pair> generate_rsa_key() {
  owned<EVP_PKEY, EVP_PKEY_free> key{EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", size_t{2048})};
  if (!key)
    return fail("OpenSSL cannot make an RSA key");
  return key_pair{written_text([&](BIO* out) {
                    PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
                  }),
                  written_text([&](BIO* out) { PEM_write_bio_PUBKEY(out, key.get()); })};
}

} // namespace graph_os::config
