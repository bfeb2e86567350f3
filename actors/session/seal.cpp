#include "actors/session/seal.hpp"

#include <fmt/core.h>

#include "actors/protocol/wire.hpp"
#include "config/base/text.hpp"

namespace graph_os::serving {
namespace {

struct sealed_parts {
  std::string_view process;
  std::string_view body;
};

sealed_parts parts_of(std::string_view sealed) {
  constexpr size_t longest = 256;
  auto parts = split(sealed.substr(0, longest), ".");
  return parts.size() == 4 ? sealed_parts{parts[1], parts[2]} : sealed_parts{};
}

} // namespace

seal::seal() : seal{random_bytes(32)} {}

seal::seal(std::string_view key) : process_{random_id(6)}, key_{key} {}

std::string seal::key_id() const {
  return to_hex(key_.of({"key id"}).substr(0, 16));
}

std::string seal::wrap_as(std::string_view process, std::string_view body,
                          std::string_view binding) const {
  auto signature = key_.of({process, ".", body, ".", binding}).substr(0, 18);
  return fmt::format("1.{}.{}.{}", process, body, to_base64url(signature));
}

std::string seal::wrap(std::string_view body, std::string_view binding) const {
  return wrap_as(process_, body, binding);
}

std::optional<std::string_view> seal::maker(std::string_view sealed,
                                            std::string_view binding) const {
  auto [process, body] = parts_of(sealed);
  return same_secret(sealed, wrap_as(process, body, binding)) ? std::optional{process}
                                                              : std::nullopt;
}

std::optional<std::string_view> seal::unwrap(std::string_view sealed,
                                             std::string_view binding) const {
  return maker(sealed, binding) == process_ ? std::optional{peek(sealed)} : std::nullopt;
}

std::string_view seal::peek(std::string_view sealed) {
  return parts_of(sealed).body;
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
