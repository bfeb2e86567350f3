#include "actors/graph/store/text_index.hpp"

#include <set>

#include "actors/graph/model/json_text.hpp"
#include "config/base/text.hpp"

namespace graph_os::graph {
namespace {

constexpr size_t max_pending_bytes = 8 << 20;
constexpr size_t max_search_words = 256;

/// A word in this many nodes says too little to be worth ranking them all.
constexpr int64_t common_word_matches = 2000;

/// Chinese and Japanese put no spaces between words, so each such character is made a word, and a
/// run of them is searched as a phrase.
void append_words(std::string& out, std::string_view text) {
  for (size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<unsigned char>(text[i]);
    if (lead >= 0xe3 && lead <= 0xe9) {
      out.append(" ").append(text.substr(i, 3)).append(" ");
      i += 2;
    } else {
      out += lead < ' ' ? ' ' : text[i];
    }
  }
  out += ' ';
}

void append_values(std::string& out, const value& item) {
  if (item.is(kind::string)) {
    append_words(out, item.as_string());
  } else if (item.is_number()) {
    append_words(out, to_json(item));
  } else if (item.is(kind::list)) {
    for (const value& element : item.as_list())
      append_values(out, element);
  } else if (item.is(kind::map)) {
    for (const auto& entry : item.as_map())
      append_values(out, entry.second);
  }
}

/// Quoted, so that nothing in a word is read as search syntax.
std::string phrase(std::string_view word) {
  std::string words;
  append_words(words, word);
  std::replace(words.begin(), words.end(), '"', ' ');
  return '"' + words + '"';
}

std::string joined(const std::vector<std::string>& terms, std::string_view separator) {
  std::string out;
  for (const std::string& term : terms)
    out.append(out.empty() ? "" : separator).append(term);
  return out;
}

} // namespace

std::string_view text_index::tables(storage::dialect spoken) {
  if (spoken != storage::dialect::sqlite)
    refuse(fault::unsupported, "Engine", "the graph has no text index for this engine");
  return "CREATE VIRTUAL TABLE node_text USING fts5(id, labels, body, content = '',"
         " tokenize = 'porter unicode61 remove_diacritics 2');";
}

/// The index keeps no text, and removes a node by being told its words again: a change to what
/// this returns needs a migration that rebuilds the index.
std::optional<text_index::document> text_index::document_of(const node* source) {
  if (source == nullptr)
    return std::nullopt;
  document result;
  append_words(result.id, source->id);
  for (const std::string& label : source->labels)
    append_words(result.labels, label);
  append_values(result.body, source->properties);
  return result;
}

void text_index::update(node_key key, const node* before, const node* after) {
  const auto [entry, first] = pending_.try_emplace(key);
  if (first)
    entry->second.before = document_of(before);
  entry->second.after = document_of(after);
  for (const node* version : {before, after})
    pending_bytes_ += version == nullptr ? 0 : version->properties.weight();
  if (pending_bytes_ > max_pending_bytes)
    flush();
}

void text_index::flush() {
  for (const auto& [key, versions] : pending_) {
    if (versions.before == versions.after)
      continue;
    const auto row = static_cast<int64_t>(key);
    if (const auto& old = versions.before)
      db_.execute(
          "INSERT INTO node_text (node_text, rowid, id, labels, body)"
          " VALUES ('delete', $1, $2, $3, $4)",
          {row, old->id, old->labels, old->body});
    if (const auto& now = versions.after)
      db_.execute("INSERT INTO node_text (rowid, id, labels, body) VALUES ($1, $2, $3, $4)",
                  {row, now->id, now->labels, now->body});
  }
  pending_.clear();
  pending_bytes_ = 0;
}

int64_t text_index::count_matches(const std::string& term) {
  auto found =
      db_.query("SELECT count(*) FROM (SELECT 1 FROM node_text WHERE node_text MATCH $1 LIMIT $2)",
                {term, common_word_matches});
  found->next();
  return found->integer(0);
}

std::vector<search_hit> text_index::best(const std::string& expression, size_t count) {
  auto found = db_.query(
      "SELECT rowid, -bm25(node_text, 5, 2, 1) AS score FROM node_text WHERE node_text MATCH $1"
      " ORDER BY score DESC, rowid LIMIT $2",
      {expression, count});
  std::vector<search_hit> hits;
  while (found->next())
    hits.push_back({node_key{found->integer(0)}, found->real(1)});
  return hits;
}

std::vector<search_hit> text_index::search(std::string_view text, size_t count) {
  const std::string folded = lower(text);
  const auto words = split(folded, " \t\r\n,;");
  if (words.size() > max_search_words)
    refuse(fault::too_large, "SearchLimit", "a search takes at most {} words", max_search_words);
  std::vector<std::string> terms;
  std::vector<std::string> alternatives;
  for (std::string_view word : std::set(words.begin(), words.end())) {
    std::string term = phrase(word);
    int64_t matches = count_matches(term);
    if (matches == 0 && word.size() >= 3)
      matches = count_matches(term += '*');
    if (matches > 0)
      terms.push_back(term);
    if (matches > 0 && matches < common_word_matches)
      alternatives.push_back(term);
  }
  if (terms.size() <= 1)
    return terms.empty() ? std::vector<search_hit>{} : best(terms[0], count);
  // A node is ranked if it has a rare word or every word.
  alternatives.push_back('(' + joined(terms, " AND ") + ')');
  auto hits = best(joined(alternatives, " OR "), count);
  return hits.empty() ? best(joined(terms, " OR "), count) : hits;
}

} // namespace graph_os::graph
