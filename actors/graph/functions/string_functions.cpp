#include <clocale>
#include <cstring>
#include <cwctype>

#include "actors/graph/functions/functions.hpp"
#include "actors/graph/functions/operators.hpp"
#include "actors/graph/model/unicode.hpp"
#include "config/base/crypto.hpp"
#include "config/base/text.hpp"

namespace graph_os::graph {
namespace {

locale_t unicode_locale() {
  static const locale_t loaded = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (loaded == nullptr)
    refuse(fault::unavailable, "Locale", "this system lacks the C.UTF-8 locale");
  return loaded;
}

value recased(const arguments& in, wint_t (*convert)(wint_t, locale_t)) {
  std::wstring characters = decode(in[0].as_string());
  for (wchar_t& c : characters)
    c = static_cast<wchar_t>(convert(static_cast<wint_t>(c), unicode_locale()));
  return encode(characters);
}

value trimmed(const arguments& in, bool start, bool end) {
  const std::wstring characters = decode(in[0].as_string());
  std::wstring_view rest = characters;
  const auto blank = [](wchar_t c) { return iswspace_l(c, unicode_locale()) != 0; };
  while (start && !rest.empty() && blank(rest.front()))
    rest.remove_prefix(1);
  while (end && !rest.empty() && blank(rest.back()))
    rest.remove_suffix(1);
  return encode(rest);
}

size_t not_negative(const value& number) {
  if (number.as_integer() < 0)
    refuse(fault::argument, "NegativeIntegerArgument", "a position or length cannot be negative");
  return static_cast<size_t>(number.as_integer());
}

value characters_of(const value& text, size_t from, size_t count) {
  const std::wstring characters = decode(text.as_string());
  return encode(std::wstring_view{characters}.substr(std::min(from, characters.size()), count));
}

value substring(const arguments& in) {
  return characters_of(in[0], not_negative(in[1]), in.size() > 2 ? not_negative(in[2]) : SIZE_MAX);
}

value rightmost(const arguments& in) {
  const size_t size = decode(in[0].as_string()).size();
  return characters_of(in[0], size - std::min(size, not_negative(in[1])), SIZE_MAX);
}

/// An empty separator splits between characters.
list pieces(std::string_view text, std::string_view separator) {
  list found;
  if (separator.empty()) {
    for (const wchar_t c : decode(text))
      found.emplace_back(encode({&c, 1}));
    return found;
  }
  while (const void* at = memmem(text.data(), text.size(), separator.data(), separator.size())) {
    const size_t length = static_cast<const char*>(at) - text.data();
    found.emplace_back(text.substr(0, length));
    text.remove_prefix(length + separator.size());
  }
  found.emplace_back(text);
  return found;
}

value replaced(const arguments& in) {
  const std::string& replacement = in[2].as_string();
  list parts = pieces(in[0].as_string(), in[1].as_string());
  if (in[1].as_string().empty()) {
    parts.emplace(parts.begin(), "");
    parts.emplace_back("");
  }
  budget::check_room(parts.size() * replacement.size());
  std::string result = parts[0].as_string();
  for (size_t i = 1; i < parts.size(); ++i)
    result.append(replacement).append(parts[i].as_string());
  return result;
}

value to_boolean(const arguments& in) {
  if (in[0].is(kind::boolean))
    return in[0];
  if (in[0].is(kind::integer))
    return in[0].as_integer() != 0;
  const std::string word = lower(trim(in[0].as_string()));
  return word == "true" || word == "false" ? value{word == "true"} : value{};
}

value random_uuid(const arguments&) {
  std::string digits = random_id(16);
  digits[12] = '4';
  digits[16] = "89ab"[digits[16] & 3];
  for (const size_t at : {20, 16, 12, 8})
    digits.insert(at, "-");
  return digits;
}

} // namespace

std::span<const function> string_functions() {
  using in = const arguments&;
  static const function all[] = {
      {"tolower", 1, 1, [](in a) { return recased(a, towlower_l); }},
      {"toupper", 1, 1, [](in a) { return recased(a, towupper_l); }},
      {"lower", 1, 1, [](in a) { return recased(a, towlower_l); }},
      {"upper", 1, 1, [](in a) { return recased(a, towupper_l); }},
      {"trim", 1, 1, [](in a) { return trimmed(a, true, true); }},
      {"ltrim", 1, 1, [](in a) { return trimmed(a, true, false); }},
      {"rtrim", 1, 1, [](in a) { return trimmed(a, false, true); }},
      {"substring", 2, 3, substring},
      {"left", 2, 2, [](in a) { return characters_of(a[0], 0, not_negative(a[1])); }},
      {"right", 2, 2, rightmost},
      {"split", 2, 2, [](in a) { return value(pieces(a[0].as_string(), a[1].as_string())); }},
      {"replace", 3, 3, replaced},
      {"tostring", 1, 1, [](in a) -> value { return to_text(a[0]); }},
      {"toboolean", 1, 1, to_boolean},
      {"randomuuid", 0, 0, random_uuid},
  };
  return all;
}

} // namespace graph_os::graph
