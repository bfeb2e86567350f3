#pragma once

#include "actors/storage/storage.hpp"

namespace graph_os::storage {

/// The connection to a shared engine ended during a commit, which may or may not have taken effect.
class unknown_outcome : public failure {
public:
  explicit unknown_outcome(std::string_view why)
      : failure{cause::other, std::string{why}.append(words)} {}

  /// Whether this was the cause of an error that has since become words.
  static bool caused(std::string_view message) { return message.ends_with(words); }

private:
  static constexpr std::string_view words = "; it is not known whether the change was stored";
};

} // namespace graph_os::storage
