#pragma once

#include "actors/graph/model/value.hpp"

namespace graph_os::graph {

enum class cell_type { text, integer, real, boolean, json };

/// Reads the type in a header such as `zip:string`.
std::optional<cell_type> parse_cell_type(std::string_view name);

/// Works out one type for a column from all its cells, so that `007` keeps `123` a string too.
class column_guess {
public:
  /// `decimal_comma`: whether the file's separator leaves the comma free for numbers.
  void see(std::string_view cell, size_t line, bool decimal_comma);

  /// Refuses a column of numbers that could be read in two ways.
  cell_type type(std::string_view column) const;

private:
  size_t cells_ = 0;
  size_t integers_ = 0;
  size_t points_ = 0;
  size_t commas_ = 0;
  size_t booleans_ = 0;
  size_t placeholders_ = 0;
  size_t unclear_ = 0;
  std::string first_unclear_;
};

/// Null for a placeholder such as N/A in a column that is not text.
value read_cell(std::string_view cell, cell_type type);

} // namespace graph_os::graph
