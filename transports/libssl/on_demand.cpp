// Only a listener with a certificate needs libssl, so it is loaded when first called.

#include <openssl/ssl.h>

#include "config/base/on_demand.hpp"

namespace {

const graph_os::on_demand_library& loaded_library() {
  static const graph_os::on_demand_library libssl{"libssl.so.3", "OpenSSL 3"};
  return libssl;
}

} // namespace

// clang-format off
FORWARD(const SSL_METHOD*, TLS_server_method, ())
FORWARD(SSL_CTX*, SSL_CTX_new, (const SSL_METHOD* method), method)
FORWARD(void, SSL_CTX_free, (SSL_CTX* of), of)
FORWARD(long, SSL_CTX_ctrl, (SSL_CTX* of, int what, long number, void* data), of, what, number, data)
FORWARD(uint64_t, SSL_CTX_set_options, (SSL_CTX* of, uint64_t options), of, options)
FORWARD(int, SSL_CTX_set_cipher_list, (SSL_CTX* of, const char* names), of, names)
FORWARD(void, SSL_CTX_set_default_passwd_cb, (SSL_CTX* of, pem_password_cb* ask), of, ask)
FORWARD(int, SSL_CTX_use_certificate_chain_file, (SSL_CTX* of, const char* file), of, file)
FORWARD(int, SSL_CTX_use_PrivateKey_file, (SSL_CTX* of, const char* file, int type), of, file, type)
FORWARD(int, SSL_CTX_check_private_key, (const SSL_CTX* of), of)
FORWARD(X509*, SSL_CTX_get0_certificate, (const SSL_CTX* of), of)
FORWARD(SSL*, SSL_new, (SSL_CTX* of), of)
FORWARD(void, SSL_free, (SSL* link), link)
FORWARD(int, SSL_set_fd, (SSL* link, int socket), link, socket)
FORWARD(void, SSL_set_accept_state, (SSL* link), link)
FORWARD(int, SSL_is_init_finished, (const SSL* link), link)
FORWARD(int, SSL_read_ex, (SSL* link, void* into, size_t room, size_t* got), link, into, room, got)
FORWARD(int, SSL_write_ex, (SSL* link, const void* from, size_t size, size_t* put), link, from, size, put)
FORWARD(int, SSL_get_error, (const SSL* link, int outcome), link, outcome)
FORWARD(int, SSL_shutdown, (SSL* link), link)
// clang-format on
