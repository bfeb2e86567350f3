#pragma once

#include "tools/graph-os/cli/command.hpp"

namespace graph_os {

/// These work on the store itself, as the process identity, and leave audit records.
cli::exit_code import_graph(const cli::arguments& typed);
cli::exit_code export_graph(const cli::arguments& typed);

/// The JSON object of a write's counts as a line for a person.
std::string changes_in_words(std::string_view counts);

} // namespace graph_os
