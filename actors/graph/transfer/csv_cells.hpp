#pragma once

#include "actors/graph/model/value.hpp"

namespace graph_os::graph {

/// The dates are those in a spelling other than ISO 8601, which they are turned into.
enum class cell_type { text, integer, real, boolean, json, day_first_date, month_first_date };

/// Reads the type in a header such as `zip:string`.
std::optional<cell_type> parse_cell_type(std::string_view name);

/// Works out one type for a column from all its cells, so that `007` keeps `123` a string too.
class column_guess {
public:
  /// `decimal_comma`: whether the file's separator leaves the comma free for numbers.
  void see(std::string_view cell, size_t line, bool decimal_comma);

  /// Refuses a column that could be read in two ways.
  cell_type type(std::string_view column) const;

private:
  void see_date(std::string_view cell, size_t line);

  size_t filled_ = 0;
  size_t integers_ = 0;
  size_t points_ = 0;
  size_t commas_ = 0;
  size_t booleans_ = 0;
  size_t codes_ = 0;

  /// Numbers with grouping, a unit or an accountant's sign.
  size_t dressed_ = 0;
  std::string first_odd_;

  bool day_first_ = true;
  bool month_first_ = true;
  std::string first_unclear_date_;
};

/// Null for a placeholder such as N/A in a column that is not text.
value read_cell(std::string_view cell, cell_type type);

} // namespace graph_os::graph
