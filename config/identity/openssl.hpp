#pragma once

#include <openssl/bio.h>
#include <memory>
#include <string>
#include <string_view>

namespace graph_os::config {

template <auto Free>
struct freed_by {
  void operator()(auto* object) const { Free(object); }
};

/// Owns an OpenSSL object.
template <class T, auto Free>
using owned = std::unique_ptr<T, freed_by<Free>>;

inline const unsigned char* unsigned_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

/// What `write` writes to the BIO that it is given.
std::string written_text(auto write) {
  owned<BIO, BIO_free> out{BIO_new(BIO_s_mem())};
  write(out.get());
  char* data = nullptr;
  auto size = BIO_get_mem_data(out.get(), &data);
  return {data, static_cast<size_t>(size)};
}

} // namespace graph_os::config
