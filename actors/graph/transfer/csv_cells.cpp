#include "actors/graph/transfer/csv_cells.hpp"

#include <charconv>
#include <ctime>

#include "actors/graph/functions/operators.hpp"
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

/// Such as 1,234 or 1 234,5 or $5 or 12% or (20.5), or in full-width digits.
bool is_dressed_number(std::string_view cell) {
  static const std::string pattern =
      R"([-−(]?[$€£¥]?[-−]?(?:[1-9]\d{0,2}(?:[,.'’\h]\d{3})+(?:[.,]\d+)?|[0-9０-９]+(?:[.,．][0-9０-９]+)?))"
      R"(\h?[$€£¥%]?[-)]?)";
  return cell.size() < 64 && matches_whole(std::string{cell}, pattern);
}

bool is_placeholder(const std::string& word) {
  return word == "n/a" || word == "na" || word == "null" || word == "#n/a" || word == "nan" ||
         word == "none" || word == "-" || word == "\\n";
}

std::optional<std::string> date_in(std::string_view cell, bool day_first) {
  const std::string text{cell};
  for (const char* format :
       {day_first ? "%d/%m/%Y" : "%m/%d/%Y", day_first ? "%d-%m-%Y" : "%m-%d-%Y", "%d.%m.%Y",
        "%Y/%m/%d", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y"}) {
    std::tm date{};
    const char* end = strptime(text.c_str(), format, &date);
    if (const int year = date.tm_year + 1900; end != nullptr && *end == '\0' && year >= 1000)
      return fmt::format("{}-{:02}-{:02}", year, date.tm_mon + 1, date.tm_mday);
  }
  return std::nullopt;
}

std::string cell_at(size_t line, std::string_view cell) {
  return fmt::format("line {}: {}", line, quote(cell));
}

} // namespace

std::optional<cell_type> parse_cell_type(std::string_view name) {
  static const std::map<std::string, cell_type> types{
      {"string", cell_type::text},         {"int", cell_type::integer},
      {"long", cell_type::integer},        {"float", cell_type::real},
      {"double", cell_type::real},         {"json", cell_type::json},
      {"boolean", cell_type::boolean},     {"dmy", cell_type::day_first_date},
      {"mdy", cell_type::month_first_date}};
  const auto found = types.find(lower(name));
  return found == types.end() ? std::nullopt : std::optional{found->second};
}

void column_guess::see_date(std::string_view cell, size_t line) {
  const auto one = day_first_ ? date_in(cell, true) : std::nullopt;
  const auto other = month_first_ ? date_in(cell, false) : std::nullopt;
  day_first_ = one.has_value();
  month_first_ = other.has_value();
  if (one != other && first_unclear_date_.empty())
    first_unclear_date_ = cell_at(line, cell);
}

void column_guess::see(std::string_view cell, size_t line, bool decimal_comma) {
  const std::string word = cell.size() <= 5 ? lower(cell) : "";
  if (is_placeholder(word))
    return;
  ++filled_;
  see_date(cell, line);
  const size_t comma = cell.find(',');
  // Without a sign after it, the e of 12e45 more likely belongs to a hash.
  const bool real = cell.find_first_of(".,+-", 1) != std::string_view::npos && real_in(cell);
  const bool may_be_grouped = comma <= 4 && cell.size() == comma + 4 && !cell.starts_with('0');
  if (starts_as_number(cell) && whole_number<int64_t>(cell)) {
    ++integers_;
  } else if (word == "true" || word == "false") {
    ++booleans_;
  } else if (real && comma == std::string_view::npos) {
    ++points_;
  } else if (real && decimal_comma && !may_be_grouped) {
    ++commas_;
  } else if (cell.find_first_not_of("0123456789") == std::string_view::npos) {
    ++codes_;
  } else {
    dressed_ += is_dressed_number(cell) ? 1 : 0;
    if (first_odd_.empty())
      first_odd_ = cell_at(line, cell);
  }
}

cell_type column_guess::type(std::string_view column) const {
  if (filled_ == 0 || codes_ > 0)
    return cell_type::text;
  if (booleans_ == filled_)
    return cell_type::boolean;
  if (day_first_ && month_first_ && !first_unclear_date_.empty())
    invalid("{} in the column {} can be read in two ways: add :dmy, :mdy or :string to its name",
            first_unclear_date_, quote(column));
  if (day_first_ || month_first_)
    return day_first_ ? cell_type::day_first_date : cell_type::month_first_date;
  const size_t plain = integers_ + points_ + commas_;
  if (plain == filled_ && (points_ == 0 || commas_ == 0))
    return integers_ == filled_ ? cell_type::integer : cell_type::real;
  if (2 * (plain + dressed_) <= filled_)
    return cell_type::text;
  invalid(
      "{} in the column {} can be read in two ways: write numbers as -1234.5, or add :string (keep "
      "the text) or :float (a comma is a decimal mark) to the column's name",
      first_odd_.empty() ? "the mix of values" : first_odd_, quote(column));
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
  if (type == cell_type::day_first_date || type == cell_type::month_first_date)
    if (auto date = date_in(cell, type == cell_type::day_first_date))
      return std::move(*date);
  invalid("{} does not fit the type of its column", quote(cell));
}

} // namespace graph_os::graph
