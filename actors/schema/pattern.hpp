#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "config/base/error.hpp"

namespace graph_os::validation {

/// An ECMA-262 regular expression, run by PCRE2.
class pattern {
public:
  enum class outcome : uint8_t { match, mismatch, too_costly };

  static expected<pattern> compile(std::string_view source);

  /// Looks anywhere in `text`, taking the work that it does from `budget`.
  outcome search(std::string_view text, int64_t& budget) const;

  const std::string& source() const { return source_; }

private:
  struct program;

  std::string source_;
  std::shared_ptr<program> program_;
};

} // namespace graph_os::validation
