#include "actors/graph/transfer/csv_cells.hpp"

#include <charconv>

#include "actors/graph/model/json_text.hpp"
#include "config/base/text.hpp"

namespace graph_os::graph {
namespace {

template <class T>
std::optional<T> whole_number(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional{number} : std::nullopt;
}

bool has_digit_at(std::string_view text, size_t at) {
  return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

/// Digits first, and no leading zero: `007` and `+4912` are codes, and `nan` is a word.
bool starts_as_number(std::string_view cell) {
  cell.remove_prefix(cell.starts_with('-') ? 1 : 0);
  return has_digit_at(cell, 0) && !(cell[0] == '0' && has_digit_at(cell, 1));
}

std::optional<double> real_in(std::string_view cell) {
  std::string pointed{cell};
  std::replace(pointed.begin(), pointed.end(), ',', '.');
  return starts_as_number(cell) ? whole_number<double>(pointed) : std::nullopt;
}

/// Such as 1,234 or 1.234,5.
bool has_groups(std::string_view cell) {
  const size_t mark = cell.find_first_of(",.");
  return starts_as_number(cell) &&
         cell.find_first_not_of("-0123456789,.") == std::string_view::npos &&
         cell.find(',') != std::string_view::npos && mark <= 4 && has_digit_at(cell, mark + 1) &&
         has_digit_at(cell, mark + 2) && has_digit_at(cell, mark + 3) &&
         !has_digit_at(cell, mark + 4);
}

bool is_placeholder(const std::string& word) {
  return word == "n/a" || word == "na" || word == "null" || word == "#n/a" || word == "nan" ||
         word == "none" || word == "-" || word == "\\n";
}

} // namespace

std::optional<cell_type> parse_cell_type(std::string_view name) {
  static const std::map<std::string, cell_type> types{
      {"string", cell_type::text},    {"int", cell_type::integer}, {"long", cell_type::integer},
      {"float", cell_type::real},     {"double", cell_type::real}, {"json", cell_type::json},
      {"boolean", cell_type::boolean}};
  const auto found = types.find(lower(name));
  return found == types.end() ? std::nullopt : std::optional{found->second};
}

void column_guess::see(std::string_view cell, size_t line, bool decimal_comma) {
  const std::string word = cell.size() <= 5 ? lower(cell) : "";
  const bool comma = cell.find(',') != std::string_view::npos;
  const bool real = cell.find_first_of(".,") != std::string_view::npos && real_in(cell);
  ++cells_;
  if (starts_as_number(cell) && whole_number<int64_t>(cell))
    ++integers_;
  else if (word == "true" || word == "false")
    ++booleans_;
  else if (is_placeholder(word))
    ++placeholders_;
  else if (real && !comma)
    ++points_;
  else if (real && decimal_comma && !has_groups(cell))
    ++commas_;
  else if ((real || has_groups(cell)) && unclear_++ == 0)
    first_unclear_ = fmt::format("line {}: {}", line, quote(cell));
}

cell_type column_guess::type(std::string_view column) const {
  const size_t filled = cells_ - placeholders_;
  if (filled > 0 && booleans_ == filled)
    return cell_type::boolean;
  if (filled == 0 || integers_ + points_ + commas_ + unclear_ < filled)
    return cell_type::text;
  if (unclear_ > 0 || (points_ > 0 && commas_ > 0))
    invalid(
        "{} in the column {} can be read in two ways: write numbers as 1234.5, or add :string "
        "(keep the text) or :float (the comma is a decimal mark) to the column's name",
        unclear_ > 0 ? first_unclear_ : "a number with a comma, among others with a point,",
        quote(column));
  return integers_ == filled ? cell_type::integer : cell_type::real;
}

value read_cell(std::string_view cell, cell_type type) {
  if (type == cell_type::text)
    return cell;
  const std::string word = lower(cell);
  if (is_placeholder(word))
    return {};
  if (type == cell_type::json)
    return parse_json(cell);
  if (type == cell_type::boolean && (word == "true" || word == "false"))
    return word == "true";
  if (const auto number = whole_number<int64_t>(cell); number && type == cell_type::integer)
    return *number;
  if (const auto number = real_in(cell); number && type == cell_type::real)
    return *number;
  invalid("{} does not fit the type of its column", quote(cell));
}

} // namespace graph_os::graph
