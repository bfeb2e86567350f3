#include "actors/audit/journal/chain.hpp"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <stdexcept>

#include "actors/protocol/wire.hpp"
#include "config/base/crypto.hpp"

namespace graph_os::audit {
namespace {

constexpr size_t shortest_key = 16;

const unsigned char* unsigned_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

} // namespace

std::string_view time_of(std::string_view line) {
  constexpr size_t end = time_lead.size() + time_size;
  bool fits = line.size() > end && line.starts_with(time_lead) && line[end] == '"';
  return fits ? line.substr(time_lead.size(), time_size) : std::string_view{};
}

std::optional<sealed_line> split_line(std::string_view line) {
  constexpr size_t seal_size = hash_lead.size() + hash_size + 2;
  if (time_of(line).empty() || line.size() < seal_size || !line.ends_with("\"}"))
    return std::nullopt;
  auto body = line.substr(0, line.size() - seal_size);
  auto digits = body.find_last_not_of("0123456789") + 1;
  auto seq = wire::to_integer(body.substr(digits));
  if (!seq || !body.substr(0, digits).ends_with(seq_lead) ||
      !line.substr(body.size()).starts_with(hash_lead))
    return std::nullopt;
  return sealed_line{body, static_cast<uint64_t>(*seq),
                     line.substr(body.size() + hash_lead.size(), hash_size)};
}

// Setting a key up costs several times more than a record's hash, so the context is kept.
linker::linker(std::string_view key) : mac_{nullptr, EVP_MAC_CTX_free} {
  if (key.empty())
    return;
  std::unique_ptr<EVP_MAC, void (*)(EVP_MAC*)> hmac{EVP_MAC_fetch(nullptr, "HMAC", nullptr),
                                                    EVP_MAC_free};
  std::string digest = "SHA256";
  std::array choices{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
                     OSSL_PARAM_construct_end()};
  mac_.reset(hmac ? EVP_MAC_CTX_new(hmac.get()) : nullptr);
  if (!mac_ || EVP_MAC_init(mac_.get(), unsigned_bytes(key), key.size(), choices.data()) != 1)
    throw std::runtime_error{"OpenSSL offers no HMAC-SHA-256"};
  key_id_ = link("", "graph-os audit key").substr(0, 16);
}

std::string linker::link(std::string_view previous_hash, std::string_view body) {
  if (!mac_)
    return to_hex(sha256({previous_hash, body}));
  std::array<char, hash_size / 2> digest{};
  EVP_MAC_init(mac_.get(), nullptr, 0, nullptr);
  for (auto part : {previous_hash, body})
    EVP_MAC_update(mac_.get(), unsigned_bytes(part), part.size());
  size_t size = 0;
  EVP_MAC_final(mac_.get(), reinterpret_cast<unsigned char*>(digest.data()), &size, digest.size());
  return to_hex({digest.data(), size});
}

expected<std::string> resolve_key(std::string_view reference, const config::secrets& secrets) {
  if (reference.empty())
    return "";
  auto key = secrets.resolve(reference);
  if (key && key->size() < shortest_key)
    return fail("the key must have at least {} bytes; make one with `openssl rand -hex 32`",
                shortest_key);
  return key;
}

} // namespace graph_os::audit
