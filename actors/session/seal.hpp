#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace graph_os::serving {

/// Signs what clients hand back, as `1.<process>.<body>.<signature>`. The key never leaves memory.
class seal {
public:
  seal();

  /// Stands for this run of this process.
  const std::string& process() const { return process_; }

  /// `body` has no dot. The result opens only with the same `binding`.
  std::string wrap(std::string_view body, std::string_view binding) const;
  std::optional<std::string_view> unwrap(std::string_view sealed, std::string_view binding) const;

  /// The body, unverified.
  static std::string_view peek(std::string_view sealed);

private:
  std::string process_;
  std::string key_;
};

/// The body of a `requestState`: which pool member holds the form or the parked call, and under
/// which number.
struct ticket {
  size_t pool_index = 0;
  uint64_t number = 0;

  std::string body() const;
  static std::optional<ticket> read(std::string_view body);

  /// For routing alone, since it does not check the seal.
  static std::optional<size_t> holder(std::string_view sealed);
};

} // namespace graph_os::serving
