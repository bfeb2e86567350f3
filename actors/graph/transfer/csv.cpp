#include "actors/graph/transfer/csv.hpp"

#include <algorithm>

#include "actors/graph/model/problem.hpp"
#include "config/base/text.hpp"

namespace graph_os::graph {
namespace {

bool needs_guard(std::string_view cell) {
  return !cell.empty() && std::string_view{"=+-@\t'"}.contains(cell[0]);
}

} // namespace

std::string_view take_line(std::string_view& text) {
  const auto* end =
      std::find_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line{text.begin(), end};
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
  return line;
}

std::string_view csv_reader::without_blanks(std::string_view text) const {
  return text.substr(
      std::min(text.find_first_not_of(separator_ == '\t' ? " " : " \t"), text.size()));
}

std::string csv_reader::read_quoted(std::string_view& line) {
  std::string cell;
  for (line.remove_prefix(1);;) {
    const size_t closing = line.find('"');
    cell += line.substr(0, closing);
    if (closing == std::string_view::npos) {
      if (rest_.empty())
        invalid("line {}: a quote is never closed", line_);
      cell += '\n';
      line = take_line(rest_);
      ++next_line_;
      continue;
    }
    line.remove_prefix(closing + 1);
    if (!line.starts_with('"'))
      return cell;
    cell += '"';
    line.remove_prefix(1);
  }
}

/// Leaves `line` empty or at a separator.
std::string csv_reader::read_cell(std::string_view& line) {
  line = without_blanks(line);
  if (!line.starts_with('"')) {
    const std::string_view cell = line.substr(0, line.find(separator_));
    line.remove_prefix(cell.size());
    return std::string{trim(cell)};
  }
  std::string cell = read_quoted(line);
  line = without_blanks(line);
  if (!line.empty() && line[0] != separator_)
    invalid("line {}: text follows a closing quote; a quote inside a cell is written twice", line_);
  return cell;
}

bool csv_reader::next(std::vector<std::string>& cells) {
  while (!rest_.empty()) {
    line_ = next_line_++;
    std::string_view line = take_line(rest_);
    cells.assign(1, read_cell(line));
    while (!line.empty()) {
      line.remove_prefix(1);
      cells.push_back(read_cell(line));
    }
    if (std::any_of(cells.begin(), cells.end(), [](const auto& cell) { return !cell.empty(); }))
      return true;
  }
  return false;
}

std::string csv_row(const std::vector<std::string>& cells) {
  std::string row;
  for (const std::string& cell : cells) {
    const std::string_view quotes = cell.empty() ? "" : "\"";
    row.append(quotes).append(needs_guard(cell) ? "'" : "");
    for (const char c : cell)
      row.append(c == '"' ? 2 : 1, c);
    row.append(quotes).append(&cell == &cells.back() ? "\n" : ",");
  }
  return row;
}

std::string_view unguarded(std::string_view cell) {
  return cell.starts_with('\'') && needs_guard(cell.substr(1)) ? cell.substr(1) : cell;
}

} // namespace graph_os::graph
