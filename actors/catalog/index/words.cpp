#include "actors/catalog/index/words.hpp"

#include <libstemmer.h>
#include <openssl/asn1.h>
#include <algorithm>
#include <array>
#include <memory>
#include <unordered_set>
#include <utility>

#include "config/base/text.hpp"

namespace graph_os::ranking {
namespace {

/// Anything longer is a hash or an encoded value.
constexpr size_t max_word_bytes = 48;

/// English function words.
bool is_stop_word(std::string_view word) {
  static const auto list = split(
      "a about after all also am an and any are as at be been before being both but by can could d "
      "did do does each for from had has have he her here him his how i if in into is it its just "
      "ll m me my no nor not of on or our please re s she should so some such t than that the "
      "their "
      "them then there these they this those to too us ve very was we were what when where which "
      "while who whom why will with would you your",
      " ");
  static const std::unordered_set<std::string_view> words{list.begin(), list.end()};
  return words.contains(word);
}

enum class glyph : uint8_t { gap, lower, upper, digit, unspaced };

struct character {
  glyph kind = glyph::gap;
  unsigned long folded = 0;
  size_t size = 1;
};

character first_character(std::string_view text) {
  if (text.empty())
    return {};
  unsigned long code = static_cast<unsigned char>(text[0]);
  size_t size = 1;
  if (code >= 0x80) {
    auto read = UTF8_getc(reinterpret_cast<const unsigned char*>(text.data()),
                          static_cast<int>(std::min<size_t>(text.size(), 4)), &code);
    if (read <= 0)
      return {};
    size = read;
  }
  auto in = [code](unsigned long first, unsigned long last) {
    return first <= code && code <= last;
  };
  // Latin, Greek and Cyrillic capitals lie 32 before their small letters.
  if (in('A', 'Z') || in(0xC0, 0xD6) || in(0xD8, 0xDE) || in(0x391, 0x3A9) || in(0x410, 0x42F))
    return {glyph::upper, code + 32, size};
  if (in('0', '9'))
    return {glyph::digit, code, size};
  if (in(0xE01, 0xE5B) || in(0x3041, 0x9FFF) || in(0xAC00, 0xD7AF))
    return {glyph::unspaced, code, size};
  return {in('a', 'z') || in(0xDF, 0x1FFF) ? glyph::lower : glyph::gap, code, size};
}

void append(std::string& word, const character& next) {
  std::array<unsigned char, 6> bytes{};
  auto size = UTF8_putc(bytes.data(), bytes.size(), next.folded);
  word.append(reinterpret_cast<const char*>(bytes.data()), size);
}

void keep(std::string_view word, std::vector<std::string>& words) {
  if (word.size() <= max_word_bytes && !is_stop_word(word))
    words.emplace_back(word);
}

/// Whether a part of an identifier starts at `here`, as in "userName", "HTTPServer" and "utf8".
bool starts_part(glyph before, glyph here, std::string_view after) {
  if ((before == glyph::digit) != (here == glyph::digit))
    return true;
  if (here != glyph::upper || before == glyph::lower)
    return here == glyph::upper;
  // The "s" of "URLs" is a plural.
  bool plural = after.starts_with('s') && first_character(after.substr(1)).kind != glyph::lower;
  return first_character(after).kind == glyph::lower && !plural;
}

void take_identifier(std::string_view& text, std::vector<std::string>& words) {
  std::string whole;
  size_t part = 0;
  auto before = glyph::gap;
  for (auto next = first_character(text); next.kind != glyph::gap && next.kind != glyph::unspaced;
       next = first_character(text)) {
    text.remove_prefix(next.size);
    if (!whole.empty() && starts_part(before, next.kind, text)) {
      keep(std::string_view{whole}.substr(part), words);
      part = whole.size();
    }
    append(whole, next);
    before = next.kind;
  }
  keep(std::string_view{whole}.substr(part), words);
  if (part > 0)
    keep(whole, words);
}

void take_pairs(std::string_view& text, std::vector<std::string>& words) {
  auto first = first_character(text);
  auto second = first_character(text.substr(first.size));
  if (second.kind != glyph::unspaced)
    words.emplace_back(text.substr(0, first.size));
  while (second.kind == glyph::unspaced) {
    words.emplace_back(text.substr(0, first.size + second.size));
    text.remove_prefix(first.size);
    first = std::exchange(second, first_character(text.substr(second.size)));
  }
  text.remove_prefix(first.size);
}

} // namespace

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  while (!text.empty()) {
    auto next = first_character(text);
    if (next.kind == glyph::gap)
      text.remove_prefix(next.size);
    else if (next.kind == glyph::unspaced)
      take_pairs(text, words);
    else
      take_identifier(text, words);
  }
  return words;
}

std::string stem_of(std::string_view word) {
  thread_local const std::unique_ptr<sb_stemmer, decltype(&sb_stemmer_delete)> stemmer{
      sb_stemmer_new("english", "UTF_8"), sb_stemmer_delete};
  const auto* stem = sb_stemmer_stem(stemmer.get(), reinterpret_cast<const sb_symbol*>(word.data()),
                                     static_cast<int>(word.size()));
  return {reinterpret_cast<const char*>(stem),
          static_cast<size_t>(sb_stemmer_length(stemmer.get()))};
}

std::span<const std::string> same_operation(const std::string& stem) {
  // What programs do to data in any subject; nouns belong to a subject, and have no place here.
  static const auto operations = [] {
    std::vector<std::vector<std::string>> groups;
    for (const auto* verbs :
         {"create add new make insert", "get fetch retrieve", "read load open", "list enumerate",
          "search find lookup query", "update edit modify change", "write save store",
          "delete remove erase", "run execute", "start launch", "stop kill terminate", "send post",
          "calculate compute"}) {
      auto& stems = groups.emplace_back(words_of(verbs));
      std::transform(stems.begin(), stems.end(), stems.begin(), stem_of);
    }
    return groups;
  }();
  for (const auto& stems : operations)
    if (std::find(stems.begin(), stems.end(), stem) != stems.end())
      return stems;
  return {};
}

std::string name_term(std::string_view name) {
  std::string term = "=";
  for (character next; !name.empty(); name.remove_prefix(next.size)) {
    next = first_character(name);
    if (next.kind != glyph::gap)
      append(term, next);
  }
  return term;
}

std::string spelling_term(std::string_view word) {
  return "~" + std::string{word};
}

} // namespace graph_os::ranking
