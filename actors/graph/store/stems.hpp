#pragma once

#include <functional>
#include <string_view>

namespace graph_os::graph {

/// Hands `take` each word of `text` without case, accents and English endings. This is FTS5's own
/// tokenizer, so a graph's words are the same on every engine.
void for_each_stem(std::string_view text, const std::function<void(std::string_view)>& take);

} // namespace graph_os::graph
