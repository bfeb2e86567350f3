#pragma once

#include <string_view>

namespace graph_os::wire {

/// What reading a text will cost in memory, which its length does not tell: `{},` is three bytes of
/// text and a hundred as a value.
struct density {
  /// No fewer than it has tokens.
  size_t tokens = 0;

  /// About what `to_json` allocates, beside the text of the strings.
  size_t tree_bytes = 0;
};

/// For any text, checked or not.
density density_of(std::string_view text);

} // namespace graph_os::wire
