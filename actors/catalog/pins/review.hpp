#pragma once

#include "actors/catalog/pins/pins.hpp"
#include "actors/interfaces/audit.hpp"

/// What the command line and the console share when a person reviews pins.
namespace graph_os {

/// pinned, new or changed.
std::string_view state_of(const pin& one);

/// A JSON array of the pins, each with its changes.
std::string pins_to_json(const std::vector<pin>& pins);

/// Accepts the change that `seen` shows, and audits that. Blocks.
expected<void> accept_audited(pin_store& store, const pin& seen, const audit_actor& audit,
                              const caller_ptr& who, std::string_view channel);

} // namespace graph_os
