#include "actors/catalog/index/query.hpp"

#include <algorithm>
#include <cmath>

#include "actors/catalog/index/words.hpp"
#include "config/base/text.hpp"

namespace graph_os::ranking {
namespace {

constexpr size_t max_query_bytes = 2048;
constexpr size_t max_terms = 128;
constexpr size_t shortest_root = 4;

constexpr float repeat_exponent = 0.7F;
constexpr float number_weight = 0.5F;
constexpr float shape_weight = 0.8F;
constexpr float correction_weight = 0.7F;
constexpr float relative_weight = 0.4F;

query_term* find_term(query& parsed, std::string_view text) {
  auto found = std::find_if(parsed.terms.begin(), parsed.terms.end(),
                            [&](const query_term& known) { return known.text == text; });
  return found == parsed.terms.end() ? nullptr : &*found;
}

void add_if_new(query& parsed, std::string_view text, float weight, bool stated = false) {
  if (parsed.terms.size() < max_terms && find_term(parsed, text) == nullptr)
    parsed.terms.push_back({std::string{text}, weight, stated});
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

void add_stated(query& parsed, std::string_view text, const index_view& index) {
  std::vector<std::string_view> corrected;
  for (const auto& word : words_of(text)) {
    auto stem = stem_of(word);
    if (auto* repeated = find_term(parsed, stem)) {
      ++repeated->weight;
      continue;
    }
    bool suspect = word.size() >= shortest_root && parsed.terms.size() < max_terms &&
                   std::none_of(word.begin(), word.end(), is_digit) && !index.has(stem);
    auto meant = suspect ? index.corrections(word) : std::vector<std::string_view>{};
    corrected.insert(corrected.end(), meant.begin(), meant.end());
    add_if_new(parsed, stem, 1, meant.empty());
  }
  for (auto& term : parsed.terms)
    term.weight = std::pow(term.weight, repeat_exponent) *
                  (std::all_of(term.text.begin(), term.text.end(), is_digit) ? number_weight : 1);
  for (auto word : corrected)
    add_if_new(parsed, stem_of(word), correction_weight, true);
}

/// A request holds values where a tool's text names their kind.
std::string_view kind_of_value(std::string_view token) {
  if (token.find("://") != token.npos || token.starts_with("www."))
    return "url";
  if (token.starts_with('/') || token.starts_with("~/") || token.starts_with("./") ||
      token.find(":\\") == 1)
    return token.find('.', token.find_last_of("/\\")) != token.npos ? "file path"
                                                                    : "directory path";
  if (auto at = token.find('@'); at != token.npos && at > 0 && token.find('.', at) != token.npos)
    return "email";
  return "";
}

/// Terms that start with a stated one, or that it starts with: "repo" and "repository".
void add_relatives(query& parsed, const index_view& index) {
  for (size_t i = 0, count = parsed.terms.size(); i < count; ++i) {
    auto term = parsed.terms[i];
    if (term.text.size() < shortest_root || static_cast<unsigned char>(term.text[0]) >= 0x80)
      continue;
    for (auto longer : index.completions(term.text, 5))
      add_if_new(parsed, longer, term.weight * relative_weight);
    for (auto size = shortest_root; size < term.text.size(); ++size)
      if (auto root = std::string_view{term.text}.substr(0, size); index.has(root))
        add_if_new(parsed, root, term.weight * relative_weight);
  }
}

bool looks_like_identifier(std::string_view token) {
  auto hump = [](char a, char b) { return a >= 'a' && a <= 'z' && b >= 'A' && b <= 'Z'; };
  return token.find_first_of("_-.") != token.npos ||
         (token[0] >= 'a' && std::adjacent_find(token.begin(), token.end(), hump) != token.end());
}

} // namespace

query read_query(std::string_view text, const index_view& index) {
  text = utf8_prefix(text, max_query_bytes);
  query parsed{.names = {name_term(text)}};
  add_stated(parsed, text, index);
  add_relatives(parsed, index);
  for (auto token : split(text, " \t\r\n,;\"'`()")) {
    token = token.substr(0, token.find_last_not_of(".:?!") + 1);
    for (auto word : split(kind_of_value(token), " "))
      add_if_new(parsed, stem_of(word), shape_weight);
    if (!token.empty() && looks_like_identifier(token))
      parsed.names.push_back(name_term(token));
  }
  return parsed;
}

} // namespace graph_os::ranking
