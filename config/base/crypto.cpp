#include "config/base/crypto.hpp"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <stdexcept>

namespace graph_os {
namespace {

constexpr size_t digest_size = 32;

unsigned char* bytes_of(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

// Looking the algorithm up costs more than hashing a short text, so it is done once.
const EVP_MD* sha256_algorithm() {
  static const EVP_MD* algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return algorithm;
}

} // namespace

std::string sha256(std::initializer_list<std::string_view> parts) {
  thread_local std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context{EVP_MD_CTX_new(),
                                                                               EVP_MD_CTX_free};
  EVP_DigestInit_ex2(context.get(), sha256_algorithm(), nullptr);
  for (auto part : parts)
    EVP_DigestUpdate(context.get(), part.data(), part.size());
  std::string digest(digest_size, '\0');
  EVP_DigestFinal_ex(context.get(), bytes_of(digest), nullptr);
  return digest;
}

std::string sha256_hex(std::string_view data) {
  return to_hex(sha256({data}));
}

struct keyed_hash::keyed {
  std::string key;
  std::mutex mutex;
  std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)> context{nullptr, EVP_MAC_CTX_free};

  bool set_up() {
    std::unique_ptr<EVP_MAC, decltype(&EVP_MAC_free)> kind{EVP_MAC_fetch(nullptr, "HMAC", nullptr),
                                                           EVP_MAC_free};
    std::string digest = "SHA256";
    std::array choices{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
                       OSSL_PARAM_construct_end()};
    context.reset(kind ? EVP_MAC_CTX_new(kind.get()) : nullptr);
    return context && EVP_MAC_init(context.get(), bytes_of(key), key.size(), choices.data()) == 1;
  }
};

keyed_hash::keyed_hash(std::string_view key) : keyed_{std::make_shared<keyed>()} {
  keyed_->key = key;
}

std::string keyed_hash::of(std::initializer_list<std::string_view> parts) const {
  std::lock_guard lock{keyed_->mutex};
  auto& context = keyed_->context;
  bool fine = context ? EVP_MAC_init(context.get(), nullptr, 0, nullptr) == 1 : keyed_->set_up();
  for (auto part : parts)
    fine = fine && EVP_MAC_update(context.get(), bytes_of(part), part.size()) == 1;
  std::string digest(digest_size, '\0');
  size_t size = 0;
  if (!fine || EVP_MAC_final(context.get(), bytes_of(digest), &size, digest.size()) != 1)
    throw std::runtime_error{"OpenSSL offers no HMAC-SHA-256"};
  return digest;
}

bool same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string random_bytes(size_t count) {
  std::string bytes(count, '\0');
  // Going on without randomness would hand out guessable ids and keys.
  if (::getentropy(bytes.data(), count) != 0)
    std::abort();
  return bytes;
}

std::string random_id(size_t bytes) {
  return to_hex(random_bytes(bytes));
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text(bytes.size() * 2, '\0');
  auto* out = text.data();
  for (unsigned char byte : bytes) {
    *out++ = digits[byte >> 4];
    *out++ = digits[byte & 15];
  }
  return text;
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(bytes_of(text), bytes_of(bytes), static_cast<int>(bytes.size()));
  return text;
}

std::string to_base64url(std::string_view bytes) {
  auto text = to_base64(bytes);
  std::erase(text, '=');
  std::replace(text.begin(), text.end(), '+', '-');
  std::replace(text.begin(), text.end(), '/', '_');
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string padded{text.substr(0, text.find_last_not_of('=') + 1)};
  if (padded.size() % 4 == 1 || padded.find_first_of("= \t\r\n") != std::string::npos)
    return std::nullopt;
  auto size = padded.size() * 3 / 4;
  std::replace(padded.begin(), padded.end(), '-', '+');
  std::replace(padded.begin(), padded.end(), '_', '/');
  padded.resize((padded.size() + 3) / 4 * 4, '=');
  std::string bytes(padded.size() / 4 * 3, '\0');
  if (EVP_DecodeBlock(bytes_of(bytes), bytes_of(padded), static_cast<int>(padded.size())) < 0)
    return std::nullopt;
  bytes.resize(size);
  return bytes;
}

void wipe(std::string& secret) {
  OPENSSL_cleanse(secret.data(), secret.size());
  secret.clear();
}

} // namespace graph_os
