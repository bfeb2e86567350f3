#pragma once

#include <string>
#include <string_view>

#include "actors/runtime/callback.hpp"

namespace graph_os {

/// Cuts a stream of bytes into lines, in time linear in their length.
class line_reader {
public:
  struct line {
    /// Without its line break, and with room for `wire::check`. Of a line that was too long, its
    /// first kilobyte.
    std::string text;

    /// Of a line that was too long, its last kilobyte; otherwise empty.
    std::string tail;

    bool too_long() const { return !tail.empty(); }

    /// The JSON-RPC id of a line that was too long, which peers write first or last.
    std::string id() const;
  };

  explicit line_reader(size_t longest) : longest_{longest} {}

  /// Calls `take` for each line that `bytes` completes. Blank lines are left out.
  void feed(std::string_view bytes, callback<line> take);

private:
  void append(std::string_view bytes);

  size_t longest_;
  line current_;
};

} // namespace graph_os
