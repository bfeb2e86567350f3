#include "transports/http/server/certificate.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/stat.h>
#include <utility>

#include "config/base/log.hpp"

namespace graph_os::http {
namespace {

std::string stamp_of(const std::filesystem::path& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return fmt::format("{} {} {}.{};", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

std::string openssl_reason() {
  auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code))
    return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason ? reason : "unknown format";
}

} // namespace

expected<void> certificate::refresh() {
  auto stamp = stamp_of(chain_) + stamp_of(key_);
  if (std::exchange(stamp_, stamp) == stamp)
    return {};
  ERR_clear_error();
  tls_context fresh{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
  SSL_CTX_set_min_proto_version(fresh.get(), TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(fresh.get(), "ECDHE+AESGCM:ECDHE+CHACHA20");
  SSL_CTX_set_options(fresh.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(fresh.get(), SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE |
                                    SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  SSL_CTX_set_read_ahead(fresh.get(), 1);
  SSL_CTX_set_session_cache_mode(fresh.get(), SSL_SESS_CACHE_OFF);
  // OpenSSL would ask the terminal for the passphrase of an encrypted key.
  SSL_CTX_set_default_passwd_cb(fresh.get(), [](char*, int, int, void*) { return -1; });
  if (SSL_CTX_use_certificate_chain_file(fresh.get(), chain_.c_str()) != 1)
    return fail("MCP_TLS_CERTFILE is not a readable certificate chain in PEM: {}",
                openssl_reason());
  if (SSL_CTX_use_PrivateKey_file(fresh.get(), key_.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(fresh.get()) != 1)
    return fail("MCP_TLS_KEYFILE is not the certificate's key in PEM, with no passphrase: {}",
                openssl_reason());
  if (std::exchange(context_, std::move(fresh)))
    log::info("the TLS certificate has changed and is in use");
  return {};
}

} // namespace graph_os::http
