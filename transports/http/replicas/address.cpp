#include "transports/http/replicas/address.hpp"

#include <fmt/format.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <openssl/pem.h>
#include <algorithm>

#include "config/base/crypto.hpp"
#include "config/identity/openssl.hpp"
#include "transports/http/http.hpp"

namespace graph_os::http::replicas {
namespace {

constexpr size_t most_pinned_keys = 4;

std::optional<std::string> first_address(int family) {
  ifaddrs* all = nullptr;
  if (::getifaddrs(&all) != 0)
    return std::nullopt;
  config::owned<ifaddrs, ::freeifaddrs> list{all};
  for (const auto* one = all; one != nullptr; one = one->ifa_next) {
    std::array<char, NI_MAXHOST> text{};
    if (one->ifa_addr == nullptr || one->ifa_addr->sa_family != family ||
        (one->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) != IFF_RUNNING ||
        ::getnameinfo(one->ifa_addr, family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6),
                      text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) != 0)
      continue;
    // An address with a zone is good on one link only.
    if (std::string address{text.data()}; !address.contains('%'))
      return address;
  }
  return std::nullopt;
}

std::optional<std::string> key_in(const std::filesystem::path& certificate) {
  config::owned<BIO, BIO_free> file{BIO_new_file(certificate.c_str(), "r")};
  config::owned<X509, X509_free> leaf{
      file ? PEM_read_bio_X509(file.get(), nullptr, nullptr, nullptr) : nullptr};
  if (!leaf)
    return std::nullopt;
  auto key = config::written_text(
      [&](BIO* out) { i2d_X509_PUBKEY_bio(out, X509_get_X509_PUBKEY(leaf.get())); });
  return "sha256//" + to_base64(sha256({key}));
}

} // namespace

std::string own_url(const config::settings& settings, uint16_t port) {
  if (const auto& url = settings.mcp_replica_url; !url.empty())
    return url.substr(0, url.find_last_not_of('/') + 1);
  auto listener = settings;
  auto& host = listener.mcp_host;
  if (host == "0.0.0.0")
    host = first_address(AF_INET).value_or("127.0.0.1");
  else if (host == "::" || host == "[::]")
    host = first_address(AF_INET6).value_or(first_address(AF_INET).value_or("::1"));
  return listener_url(listener, port);
}

std::string listener_keys::pinned() {
  if (certificate_.empty())
    return {};
  if (auto key = key_in(certificate_); key && !std::ranges::contains(keys_, *key))
    keys_.push_front(std::move(*key));
  keys_.resize(std::min(keys_.size(), most_pinned_keys));
  return fmt::to_string(fmt::join(keys_, ";"));
}

} // namespace graph_os::http::replicas
