#pragma once

#include "tools/graph-os/doctor/doctor.hpp"

/// What one entry still needs, for the doctor and for `import`. A detail continues a sentence that
/// starts with the entry's name.
namespace graph_os::doctor {

/// From the entry alone; starts nothing.
findings examine_entry(const config::child_entry& entry, const config::settings& values,
                       const config::secrets& secrets);

/// From how the child started and what it listed.
findings examine_child(const config::child_entry& entry, const probed_child& child);

} // namespace graph_os::doctor
