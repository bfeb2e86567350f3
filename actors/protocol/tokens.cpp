#include "actors/protocol/tokens.hpp"

#include <openssl/asn1.h>
#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "actors/protocol/wire.hpp"

namespace graph_os::wire {
namespace {

constexpr std::string_view escape_letters = "\"\\/bfnrt";
constexpr std::string_view escaped_characters = "\"\\/\b\f\n\r\t";

/// By the letter after a backslash, the character that the two stand for, or 0.
constexpr auto short_escapes = [] {
  std::array<char, 256> table{};
  for (size_t i = 0; i < escape_letters.size(); ++i)
    table[escape_letters[i]] = escaped_characters[i];
  return table;
}();

char short_escape(std::string_view text) {
  return text.size() < 2 ? '\0' : short_escapes[static_cast<unsigned char>(text[1])];
}

/// The code unit of the \uXXXX that `text` starts with.
std::optional<unsigned> code_unit(std::string_view text) {
  unsigned unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u") ||
      std::from_chars(text.data() + 2, text.data() + 6, unit, 16).ptr != text.data() + 6)
    return std::nullopt;
  return unit;
}

/// Appends what the escape at the start of `text` stands for, and returns its length.
size_t append_unescaped(std::string& out, std::string_view text) {
  if (auto character = short_escape(text)) {
    out += character;
    return 2;
  }
  auto unit = code_unit(text);
  if (!unit)
    return std::min<size_t>(text.size(), 2);
  auto low = code_unit(text.substr(6)).value_or(0);
  bool pair = *unit >> 10 == 0x36 && low >> 10 == 0x37;
  auto code = pair                  ? 0x10000 + ((*unit & 0x3FF) << 10) + (low & 0x3FF)
              : *unit >> 11 == 0x1B ? 0xFFFD
                                    : *unit;
  std::array<unsigned char, 4> bytes{};
  out.append(bytes.begin(), bytes.begin() + UTF8_putc(bytes.data(), bytes.size(), code));
  return pair ? 12 : 6;
}

/// Whether any of eight bytes is a quote, a backslash or a control character.
bool word_needs_escape(const char* bytes) {
  constexpr uint64_t ones = 0x0101010101010101;
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  auto below = [](uint64_t value, uint64_t limit) { return (value - ones * limit) & ~value; };
  return ((below(word, ' ') | below(word ^ ones * '"', 1) | below(word ^ ones * '\\', 1)) &
          ones * 0x80) != 0;
}

} // namespace

const char* string_end(const char* opening_quote, const char* end) {
  for (const char* at = opening_quote + 1; at < end; ++at) {
    at = static_cast<const char*>(std::memchr(at, '"', end - at));
    if (!at)
      break;
    const char* slashes = at;
    while (slashes[-1] == '\\')
      --slashes;
    if ((at - slashes) % 2 == 0)
      return at + 1;
  }
  return end;
}

bool has_valid_escapes(std::string_view string_token) {
  for (auto at = string_token.find('\\'); at != std::string_view::npos;
       at = string_token.find('\\', at + 2))
    if (auto escape = string_token.substr(at); short_escape(escape) == 0 && !code_unit(escape))
      return false;
  return true;
}

bool is_number(std::string_view token) {
  // Of one or two characters.
  auto take = [&](std::string_view one_of) {
    bool found =
        !token.empty() && (token.front() == one_of.front() || token.front() == one_of.back());
    token.remove_prefix(found ? 1 : 0);
    return found;
  };
  auto digits = [&] {
    size_t count = 0;
    while (count < token.size() && token[count] >= '0' && token[count] <= '9')
      ++count;
    token.remove_prefix(count);
    return count > 0;
  };
  take("-");
  if (!(take("0") || digits()) || (take(".") && !digits()))
    return false;
  if (take("eE")) {
    take("+-");
    return digits() && token.empty();
  }
  return token.empty();
}

std::string to_string(std::string_view value) {
  std::string out;
  if (!is_string(value) || value.size() < 2)
    return out;
  value = value.substr(1, value.size() - 2);
  auto at = value.find('\\');
  if (at == std::string_view::npos)
    return std::string{value};
  out.reserve(value.size());
  for (; at != std::string_view::npos; at = value.find('\\')) {
    out += value.substr(0, at);
    value.remove_prefix(at + append_unescaped(out, value.substr(at)));
  }
  out += value;
  return out;
}

void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  size_t written = 0;
  for (size_t at = 0; at < text.size();) {
    if (at + 8 <= text.size() && !word_needs_escape(&text[at])) {
      at += 8;
      continue;
    }
    auto c = text[at++];
    if (static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\')
      continue;
    out.append(text, written, at - 1 - written) += '\\';
    written = at;
    if (auto kind = escaped_characters.find(c); kind != std::string_view::npos)
      out += escape_letters[kind];
    else
      out += fmt::format("u{:04x}", static_cast<int>(c));
  }
  out.append(text, written) += '"';
}

} // namespace graph_os::wire
