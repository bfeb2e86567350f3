#include "actors/graph/store/text_index.hpp"

#include <set>

#include "actors/graph/model/json_text.hpp"
#include "actors/graph/store/word_store.hpp"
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

} // namespace

std::string_view text_index::tables(storage::dialect spoken) {
  return spoken == storage::dialect::sqlite ? embedded_word_tables : shared_word_tables;
}

text_index::text_index(storage::connection& db)
    : words_{db.speaks() == storage::dialect::sqlite ? embedded_words(db) : shared_words(db)} {}

text_index::~text_index() = default;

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
    if (versions.before)
      words_->remove(key, *versions.before);
    if (versions.after)
      words_->add(key, *versions.after);
  }
  words_->flush();
  pending_.clear();
  pending_bytes_ = 0;
}

std::vector<search_hit> text_index::search(std::string_view text, size_t count) {
  const std::string folded = lower(text);
  const auto words = split(folded, " \t\r\n,;");
  if (words.size() > max_search_words)
    refuse(fault::too_large, "SearchLimit", "a search takes at most {} words", max_search_words);
  word_store::terms terms;
  word_store::terms rare;
  for (std::string_view word : std::set(words.begin(), words.end())) {
    search_term term;
    append_words(term.words, word);
    int64_t matches = words_->count_nodes(term, common_word_matches);
    term.prefix = matches == 0 && word.size() >= 3;
    if (term.prefix)
      matches = words_->count_nodes(term, common_word_matches);
    if (matches > 0)
      terms.push_back(term);
    if (matches > 0 && matches < common_word_matches)
      rare.push_back(term);
  }
  if (terms.size() <= 1)
    return terms.empty() ? std::vector<search_hit>{} : words_->best(terms, {}, count);
  // A node is ranked if it has a rare word or every word.
  auto hits = words_->best(rare, terms, count);
  return hits.empty() ? words_->best(terms, {}, count) : hits;
}

} // namespace graph_os::graph
