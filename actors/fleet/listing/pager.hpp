#pragma once

#include "actors/fleet/listing/listing.hpp"

namespace graph_os::fleet {

/// Collects a child's tools and then its prompts, page by page.
class listing_pager {
public:
  /// `greeting` has what the handshake told, and no tool or prompt.
  listing_pager(child_listing greeting, mcp::revision revision);

  /// The request for the next page; nothing once the listing is whole.
  std::optional<child_request> next() const;

  /// Takes how that request ended. After an error there is no listing.
  expected<void> take(const mcp::outcome& page);

  child_listing finish() { return std::move(listing_); }

private:
  enum class stage : uint8_t { tools, prompts, done };

  bool declares(std::string_view capability) const;
  expected<void> add(const wire::payload& page);
  void advance();

  child_listing listing_;
  mcp::revision revision_;
  stage stage_ = stage::tools;
  std::string cursor_;
  std::set<std::string> cursors_;
  size_t bytes_ = 0;
};

} // namespace graph_os::fleet
