#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graph_os::graph {

/// Takes one line off `text`, whichever way it ends.
std::string_view take_line(std::string_view& text);

/// Reads RFC 4180 rows. Cells lose the blanks around them, unless those are inside quotes.
class csv_reader {
public:
  csv_reader(std::string_view text, char separator, size_t first_line)
      : rest_{text}, separator_{separator}, next_line_{first_line} {}

  /// Skips rows with nothing in them. False at the end.
  bool next(std::vector<std::string>& cells);

  /// Where the last row started.
  size_t line() const { return line_; }
  size_t bytes_left() const { return rest_.size(); }
  char separator() const { return separator_; }

private:
  std::string read_cell(std::string_view& line);
  std::string read_quoted(std::string_view& line);
  std::string_view without_blanks(std::string_view text) const;

  std::string_view rest_;
  char separator_;
  size_t next_line_;
  size_t line_ = 0;
};

/// One row, with its line break. A cell that a spreadsheet would run as a formula gets a leading
/// apostrophe, which `unguarded` takes off again.
std::string csv_row(const std::vector<std::string>& cells);
std::string_view unguarded(std::string_view cell);

} // namespace graph_os::graph
