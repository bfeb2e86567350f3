#include "actors/catalog/index/segment.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "actors/catalog/index/words.hpp"
#include "config/base/text.hpp"

namespace graph_os::ranking {
namespace {

constexpr size_t max_field_bytes = 4096;
constexpr size_t max_about_bytes = 400;
constexpr size_t shortest_spelling = 4;

/// A field of BM25F. Its usual length is fixed, where BM25F takes the mean over all tools.
struct field {
  float weight;
  float usual_words;

  float per_word(size_t words) const {
    return weight / (0.25F + 0.75F * static_cast<float>(words) / usual_words);
  }
};

constexpr field name_field{3, 3};
constexpr field server_field{1.5, 3};
constexpr field about_field{0.4, 20};
constexpr field title_field{1, 3};
constexpr field summary_field{1.5, 20};
constexpr field details_field{1, 20};
constexpr field parameters_field{0.7, 6};
constexpr field notes_field{0.3, 20};
constexpr float saturation = 1.6F;

void add_note(std::string& text, std::string_view more) {
  if (!more.empty() && text.size() < max_field_bytes)
    text.append(utf8_prefix(more, max_field_bytes)).append("\n");
}

void read_parameters(const json& schema, tool_text& tool, int depth) {
  if (!schema.is_object() || depth > 4)
    return;
  add_note(tool.parameter_notes, string_member(schema, "description"));
  for (const auto& allowed : member(schema, "enum"))
    if (allowed.is_string())
      add_note(tool.parameter_notes, allowed.get_ref<const std::string&>());
  for (const auto& property : member(schema, "properties").items()) {
    add_note(tool.parameter_names, property.key());
    read_parameters(property.value(), tool, depth + 1);
  }
  read_parameters(member(schema, "items"), tool, depth + 1);
  for (const auto* key : {"anyOf", "oneOf", "allOf", "$defs"})
    for (const auto& part : member(schema, key))
      read_parameters(part, tool, depth + 1);
}

/// The first sentence or paragraph, and the rest.
std::pair<std::string_view, std::string_view> split_summary(std::string_view text) {
  text = utf8_prefix(trim(text), max_field_bytes);
  auto end = std::min(
      {text.find(". "), text.find(".\n"), text.find("\n\n"), text.find("。"), text.size()});
  return {text.substr(0, end), text.substr(end)};
}

class segment_builder {
public:
  segment_builder(std::string_view server, std::string_view about)
      : server_{words_of(server)}, about_{words_of(utf8_prefix(about, max_about_bytes))} {}

  void add(const tool_text& tool, uint32_t number) {
    blank_ = {.tool = number, .level = tool.level};
    auto name = words_of(utf8_prefix(tool.name, max_field_bytes));
    count(name, name_field);
    for (const auto& word : name)
      touched_[meaning_of(word).stem].name_share += 1 / static_cast<float>(name.size());
    count(server_, server_field);
    count(about_, about_field);
    count(words_of(utf8_prefix(tool.title, max_about_bytes)), title_field);
    auto [summary_text, details_text] = split_summary(tool.description);
    auto summary = words_of(summary_text);
    auto details = words_of(details_text);
    count(summary, summary_field, details.size());
    count(details, details_field, summary.size());
    count(words_of(tool.parameter_names), parameters_field);
    count(words_of(tool.parameter_notes), notes_field);
    touched_.try_emplace(&terms_[name_term(tool.name)]);
    touched_.try_emplace(&terms_[name_term(tool.prefixed_name)]);
    for (auto [postings, seen] : std::exchange(touched_, {}))
      postings->push_back(
          {number, static_cast<uint16_t>(65535 * seen.frequency / (seen.frequency + saturation)),
           static_cast<uint8_t>(255 * std::min(seen.name_share, 1.0F)), tool.level});
  }

  term_table finish() const {
    term_table table;
    for (const auto& [term, postings] : terms_)
      table.append(term, postings);
    table.shrink_to_fit();
    return table;
  }

private:
  using posting_list = std::vector<posting>;

  struct meaning {
    posting_list* stem = nullptr;
    posting_list* spelling = nullptr;
  };

  struct tally {
    float frequency = 0;
    float name_share = 0;
  };

  const meaning& meaning_of(const std::string& word) {
    auto [known, added] = meanings_.try_emplace(word);
    if (added) {
      known->second.stem = &terms_[stem_of(word)];
      if (word.size() >= shortest_spelling && word[0] >= 'a' && word[0] <= 'z')
        known->second.spelling = &terms_[spelling_term(word)];
    }
    return known->second;
  }

  void count(const std::vector<std::string>& words, field where, size_t other_words = 0) {
    auto weight = where.per_word(words.size() + other_words);
    for (const auto& word : words) {
      auto [stem, spelling] = meaning_of(word);
      touched_[stem].frequency += weight;
      // One posting for each tier is enough to tell who may see a spelling.
      auto same_tier = [&](const posting& known) { return known.level == blank_.level; };
      if (spelling != nullptr && std::none_of(spelling->begin(), spelling->end(), same_tier))
        spelling->push_back(blank_);
    }
  }

  std::vector<std::string> server_;
  std::vector<std::string> about_;
  std::map<std::string, posting_list> terms_;
  std::unordered_map<std::string, meaning> meanings_;

  // Of the tool that is being added.
  std::unordered_map<posting_list*, tally> touched_;
  posting blank_;
};

} // namespace

void tool_text::read_schema(const json& input_schema) {
  read_parameters(input_schema, *this, 0);
}

segment::segment(std::string_view server, std::string_view about,
                 std::span<const tool_text> tools) {
  segment_builder builder{server, about};
  for (uint32_t number = 0; number < tools.size(); ++number) {
    builder.add(tools[number], number);
    tiers.push_back(tools[number].level);
  }
  terms = builder.finish();
}

} // namespace graph_os::ranking
