#include "actors/graph/model/unicode.hpp"

#include <codecvt>
#include <locale>

#include "actors/graph/model/budget.hpp"

// The standard library has deprecated its converter without offering another.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace graph_os::graph {

using utf8_converter = std::wstring_convert<std::codecvt_utf8<wchar_t>>;

std::wstring decode(std::string_view text) {
  budget::check_room(text.size() * sizeof(wchar_t));
  return utf8_converter{}.from_bytes(text.begin(), text.end());
}

std::string encode(std::wstring_view characters) {
  return utf8_converter{}.to_bytes(characters.begin(), characters.end());
}

} // namespace graph_os::graph

#pragma GCC diagnostic pop
