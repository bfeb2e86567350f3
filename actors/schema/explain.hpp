#pragma once

#include <string>

#include "actors/schema/program.hpp"

namespace graph_os::validation {

/// A line for each fault of `arguments`, with its path, what was expected and how to mend it.
std::string explain(const program& schema, const json& arguments);

} // namespace graph_os::validation
