#pragma once

#include <string>
#include <string_view>

namespace graph_os::audit {

std::string csv_header();

/// One line of RFC 4180 for a record. A cell that a spreadsheet would take for a formula starts
/// with an apostrophe, and hidden characters are spelled out.
std::string csv_row(std::string_view record);

/// A record's field as plain text: a string's own text, the scopes with spaces between, else JSON.
std::string field_text(std::string_view name, std::string_view value);

} // namespace graph_os::audit
