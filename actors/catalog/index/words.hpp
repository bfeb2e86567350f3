#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace graph_os::ranking {

/// The words of `text` in lower case, without stop words. `getUserID` gives its parts and itself;
/// scripts without spaces give each pair of neighbouring characters.
std::vector<std::string> words_of(std::string_view text);

/// The Porter2 stem.
std::string stem_of(std::string_view word);

/// The stems of the verbs that name the same basic operation as `stem`, itself among them.
std::span<const std::string> same_operation(const std::string& stem);

/// The term under which a tool is found by its name, however that is cased and joined.
std::string name_term(std::string_view name);

/// The term that records that `word` occurs as spelled.
std::string spelling_term(std::string_view word);

} // namespace graph_os::ranking
