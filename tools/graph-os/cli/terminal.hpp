#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graph_os::cli {

using table = std::vector<std::vector<std::string>>;

/// Prints rows in columns, the first row being the header. Cells are made printable, and on a
/// terminal the last column is cut to its width.
void print_table(const table& rows);

/// Prints JSON text and a line break, with hidden characters escaped so that they stay text.
void print_json(std::string_view text);

/// Whether a person can be asked: standard input and standard error are both a terminal.
bool has_terminal();

/// Shows `question` on standard error and returns whether the person typed yes.
bool ask_yes(std::string_view question);

} // namespace graph_os::cli
