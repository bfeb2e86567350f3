#include "actors/catalog/index/query.hpp"

#include <algorithm>

#include "actors/catalog/index/words.hpp"
#include "config/base/text.hpp"

namespace graph_os::ranking {
namespace {

constexpr size_t max_query_bytes = 2048;
constexpr size_t max_terms = 128;
constexpr size_t shortest_root = 4;

constexpr float repeat_weight = 0.6F;
constexpr float number_weight = 0.5F;
constexpr float shape_weight = 0.8F;
constexpr float correction_weight = 0.7F;
constexpr float proper_noun_weight = 1.3F;
constexpr float operation_weight = 0.5F;
constexpr float relative_weight = 0.4F;

query_term* find_term(query& parsed, std::string_view text) {
  auto found = std::find_if(parsed.terms.begin(), parsed.terms.end(),
                            [&](const query_term& known) { return known.text == text; });
  return found == parsed.terms.end() ? nullptr : &*found;
}

void add_if_new(query& parsed, query_term term) {
  if (auto* known = find_term(parsed, term.text))
    known->clauses |= term.clauses;
  else if (parsed.terms.size() < max_terms)
    parsed.terms.push_back(std::move(term));
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

void add_stated(query& parsed, std::string_view token, uint8_t clause, const index_view& index) {
  // Within a clause, a capital marks the name of a product or a place.
  bool proper_noun = !token.empty() && token[0] >= 'A' && token[0] <= 'Z' &&
                     !parsed.terms.empty() && (parsed.terms.back().clauses & clause) != 0;
  auto weight = proper_noun ? proper_noun_weight : 1;
  for (const auto& word : words_of(token)) {
    auto stem = stem_of(word);
    if (auto* repeated = find_term(parsed, stem)) {
      repeated->weight += repeat_weight / repeated->weight;
      repeated->clauses |= clause;
      continue;
    }
    auto digits = static_cast<size_t>(std::count_if(word.begin(), word.end(), is_digit));
    bool suspect = word.size() >= shortest_root && digits == 0 && parsed.terms.size() < max_terms &&
                   !index.has(stem);
    auto meant = suspect ? index.corrections(word) : std::vector<std::string_view>{};
    add_if_new(parsed,
               {stem, digits == word.size() ? number_weight : weight, meant.empty(), clause});
    for (auto correction : meant)
      add_if_new(parsed, {stem_of(correction), correction_weight, true, clause});
  }
}

/// A request holds values where a tool's text names their kind.
std::string_view kind_of_value(std::string_view token) {
  if (token.contains("://") || token.starts_with("www."))
    return "url";
  if (token.starts_with('/') || token.starts_with("~/") || token.starts_with("./") ||
      token.find(":\\") == 1)
    return token.find('.', token.find_last_of("/\\")) != token.npos ? "file path"
                                                                    : "directory path";
  if (auto at = token.find('@'); at != token.npos && at > 0 && token.find('.', at) != token.npos)
    return "email";
  return "";
}

/// Other verbs for an operation, and longer and shorter forms: "repo" and "repository".
void add_relatives(query& parsed, const index_view& index) {
  for (size_t i = 0, count = parsed.terms.size(); i < count; ++i) {
    auto term = parsed.terms[i];
    for (const auto& verb : same_operation(term.text))
      add_if_new(parsed, {verb, term.weight * operation_weight});
    if (term.text.size() < shortest_root || static_cast<unsigned char>(term.text[0]) >= 0x80)
      continue;
    for (auto longer : index.completions(term.text, 5))
      add_if_new(parsed, {std::string{longer}, term.weight * relative_weight});
    for (auto size = shortest_root; size < term.text.size(); ++size)
      if (auto root = std::string_view{term.text}.substr(0, size); index.has(root))
        add_if_new(parsed, {std::string{root}, term.weight * relative_weight});
  }
}

bool ends_clause(std::string_view token) {
  return token == "and" || token == "then" || std::string_view{",;.?+&"}.contains(token.back());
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
  std::vector<query_term> kinds;
  uint8_t clause = 1;
  for (auto spaced : split(text, " \t\r\n")) {
    for (auto token : split(spaced, ",;\"'`()")) {
      token = token.substr(0, token.find_last_not_of(".:?!") + 1);
      add_stated(parsed, token, clause, index);
      for (auto word : split(kind_of_value(token), " "))
        kinds.push_back({stem_of(word), shape_weight, false, clause});
      if (!token.empty() && looks_like_identifier(token))
        parsed.names.push_back(name_term(token));
    }
    if (ends_clause(spaced) && !parsed.terms.empty() && (parsed.terms.back().clauses & clause) != 0)
      clause <<= 1;
  }
  for (auto& kind : kinds)
    add_if_new(parsed, std::move(kind));
  add_relatives(parsed, index);
  return parsed;
}

} // namespace graph_os::ranking
