#pragma once

#include <set>

#include "actors/interfaces/connection.hpp"

namespace graph_os::fleet {

/// The most that a child's tools and prompts may take together.
inline constexpr size_t most_listing_bytes = 64 << 20;

/// A hash of the keys that decide which child an entry starts and what that is told. A change of
/// any other key needs no restart and keeps the cached listing.
std::string launch_key(const config::child_entry& entry);

bool same_listing(const child_listing& a, const child_listing& b);

/// The names of the tools that both listings have, but define differently.
std::set<std::string> redefined_tools(const child_listing& before, const child_listing& after);

} // namespace graph_os::fleet
