#pragma once

#include "actors/protocol/outcome.hpp"
#include "actors/runtime/actor.hpp"
#include "config/base/access.hpp"

namespace graph_os {

/// What goes into the conversation for a result.
struct paged_result {
  /// The first page, the result itself when it fits after all, or a refusal.
  mcp::outcome reply;

  /// Empty when nothing was stored.
  std::string result_id;
};

/// Stores a result whose text or structured content is over the inline limit.
struct page_result {
  enum class of : uint8_t { tool_call, resource };

  caller_ptr owner;
  of request = of::tool_call;
  mcp::result whole;
  answer<paged_result> reply;
};

/// Reads a stored result as `read_result` does. To anyone but its owner it is `not_found`.
struct read_page {
  caller_ptr reader;
  std::string result_id;
  size_t page = 1;
  std::optional<std::string> search;
  std::optional<std::string> pointer;
  answer<mcp::outcome> reply;
};

/// Stores a text that neither expires nor makes way for others, and answers with its id.
struct keep_text {
  caller_ptr owner;
  wire::payload text;
  answer<std::string> id;
};

/// Gives all of a stored text.
struct fetch_text {
  caller_ptr owner;
  std::string id;
  answer<std::string> text;
};

/// Lets kept texts expire now.
struct release_texts {
  std::vector<std::string> ids;
  answer<void> released;
};

/// Keeps large results out of the conversation.
using results_actor = actor<page_result, read_page, keep_text, fetch_text, release_texts>;

} // namespace graph_os
