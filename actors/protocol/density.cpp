#include "actors/protocol/density.hpp"

#include "actors/protocol/tokens.hpp"

namespace graph_os::wire {

density density_of(std::string_view text) {
  density found;
  for (size_t at = 0; at < text.size(); ++at, ++found.tokens) {
    switch (text[at]) {
      case '"':
        at = string_end(&text[at], text.end()) - text.begin() - 1;
        found.tree_bytes += 48;
        break;
      case '{':
      case '[':
        found.tree_bytes += 64;
        break;
      case ',':
      case ':':
        found.tree_bytes += 32;
        break;
      // To simdjson an escaped quote starts no string, even outside one.
      case '\\':
        ++at;
        break;
      default:
        break;
    }
  }
  return found;
}

} // namespace graph_os::wire
