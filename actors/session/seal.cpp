#include "actors/session/seal.hpp"

#include <fmt/core.h>

#include "actors/protocol/wire.hpp"
#include "config/base/crypto.hpp"
#include "config/base/text.hpp"

namespace graph_os::serving {

seal::seal() : process_{random_id(6)}, key_{random_bytes(32)} {}

std::string seal::wrap(std::string_view body, std::string_view binding) const {
  auto signature = hmac_sha256(key_, fmt::format("{}.{}", body, binding)).substr(0, 18);
  return fmt::format("1.{}.{}.{}", process_, body, to_base64url(signature));
}

std::optional<std::string_view> seal::unwrap(std::string_view sealed,
                                             std::string_view binding) const {
  auto body = peek(sealed);
  return same_secret(sealed, wrap(body, binding)) ? std::optional{body} : std::nullopt;
}

std::string_view seal::peek(std::string_view sealed) {
  constexpr size_t longest = 256;
  auto parts = split(sealed.substr(0, longest), ".");
  return parts.size() == 4 ? parts[2] : "";
}

std::string ticket::body() const {
  return fmt::format("{}-{}", pool_index, number);
}

std::optional<ticket> ticket::read(std::string_view body) {
  auto parts = split(body, "-");
  auto index = parts.size() == 2 ? wire::to_integer(parts[0]) : std::nullopt;
  auto number = index ? wire::to_integer(parts[1]) : std::nullopt;
  if (!number)
    return std::nullopt;
  return ticket{static_cast<size_t>(*index), static_cast<uint64_t>(*number)};
}

std::optional<size_t> ticket::holder(std::string_view sealed) {
  auto found = read(seal::peek(sealed));
  return found ? std::optional{found->pool_index} : std::nullopt;
}

} // namespace graph_os::serving
