#include "actors/audit/journal/csv.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <array>

#include "actors/protocol/wire.hpp"
#include "config/base/text.hpp"

namespace graph_os::audit {
namespace {

constexpr auto csv_columns = std::to_array<std::string_view>(
    {"time",     "event",     "call_id",          "task_id",     "issuer",       "subject",
     "username", "client_id", "session",          "channel",     "scopes",       "tool",
     "server",   "tier",      "confirmation",     "approval_id", "approved_by",  "outcome",
     "count",    "arguments", "arguments_sha256", "duration_ms", "result_bytes", "result_id",
     "detail"});

/// A spreadsheet set to semicolons starts a new cell after each, so those are guarded too.
void append_cell(std::string& row, std::string_view text) {
  constexpr std::string_view formula_starts = "=+-@";
  bool quoted = text.find_first_of(",\";") != std::string_view::npos;
  row += quoted ? "\"" : "";
  bool starting = true;
  for (char c : text) {
    if (starting && formula_starts.contains(c))
      row += '\'';
    starting = c == ';' || (starting && (c == ' ' || c == '"'));
    row.append(c == '"' ? 2 : 1, c);
  }
  row += quoted ? "\"" : "";
}

} // namespace

std::string field_text(std::string_view name, std::string_view value) {
  if (name != "scopes")
    return wire::is_string(value) ? wire::to_string(value) : std::string{value};
  std::string names;
  for (auto one : wire::elements(value))
    names.append(names.empty() ? "" : " ").append(wire::to_string(one));
  return names;
}

std::string csv_header() {
  return fmt::format("{}\r\n", fmt::join(csv_columns, ","));
}

std::string csv_row(std::string_view record) {
  const wire::object fields{record};
  std::string row;
  for (const auto& name : csv_columns) {
    row += &name == csv_columns.data() ? "" : ",";
    append_cell(row, printable(field_text(name, fields[name])));
  }
  return row + "\r\n";
}

} // namespace graph_os::audit
