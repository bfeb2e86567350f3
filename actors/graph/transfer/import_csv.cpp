#include <set>

#include "actors/graph/model/json_text.hpp"
#include "actors/graph/transfer/csv.hpp"
#include "actors/graph/transfer/csv_cells.hpp"
#include "actors/graph/transfer/fields.hpp"
#include "actors/graph/transfer/transfer.hpp"
#include "config/base/text.hpp"

namespace graph_os::graph {
namespace {

constexpr size_t max_lines_above_header = 50;

/// `Node ID`, `node-id`, `nodeId` and `:NODE_ID` are all the same name.
std::string letters_of(std::string_view name) {
  std::string letters = lower(name);
  std::erase_if(letters, [](char c) { return c == ' ' || c == '_' || c == '-' || c == ':'; });
  return letters;
}

struct column {
  /// The property's key, or the field that the column gives.
  std::string name;
  std::optional<cell_type> type;
  bool is_field = false;
  column_guess guess;
};

class csv_table {
public:
  csv_table(csv_reader rows, const std::vector<std::string>& header)
      : rows_{rows}, header_{header}, exported_{header == csv_export_header} {
    for (const std::string& title : header) {
      const size_t colon = title.rfind(':');
      const auto type =
          colon == std::string::npos ? std::nullopt : parse_cell_type(title.substr(colon + 1));
      columns_.push_back({type ? title.substr(0, colon) : title, type});
    }
    // A table of nodes may well have the columns `from` and `to`.
    const bool typed = find({{"node_id"}}) != nullptr
                           ? find({{"rel_type"}}) != nullptr
                           : find(fields::rel_type) != nullptr || find(fields::id) == nullptr;
    has_edges_ = typed && find(fields::source) != nullptr && find(fields::target) != nullptr;
    if (has_edges_) {
      claim(fields::source);
      claim(fields::target);
      claim(fields::rel_type);
    }
    // Beside a source and a target, a bare `id` is a property of the relationship.
    has_nodes_ = claim(std::span{fields::id}.first(has_edges_ ? 1 : fields::id.size()));
    if (has_nodes_)
      claim(fields::labels);
    claim({{"properties"}});
  }

  bool is_graph() const { return has_nodes_ || has_edges_; }

  void load(loader& into, const progress& report) {
    check_header();
    guess_types();
    for (std::vector<std::string> cells; next_row(rows_, cells); report(rows_.bytes_left())) {
      into.at_row(rows_.line(), [&] {
        check_not_total(cells);
        put(to_record(cells), into);
      });
    }
  }

private:
  column* find(std::span<const std::string_view> names) {
    for (std::string_view name : names)
      for (column& candidate : columns_)
        if (!candidate.is_field && letters_of(candidate.name) == letters_of(name))
          return &candidate;
    return nullptr;
  }

  bool claim(std::span<const std::string_view> names) {
    column* found = find(names);
    if (found != nullptr)
      *found = {std::string{names[0]}, cell_type::text, true};
    return found != nullptr;
  }

  void check_header() const {
    std::set<std::string_view> names;
    for (const column& each : columns_)
      if (!each.name.empty() && !names.insert(each.name).second)
        invalid("line {}: two columns are named {}", rows_.line(), quote(each.name));
  }

  /// Passes over comments, and over the header where files were joined.
  bool next_row(csv_reader& rows, std::vector<std::string>& cells) const {
    while (rows.next(cells)) {
      if (cells == header_ || (cells[0].starts_with("# ") && cells.size() < columns_.size()))
        continue;
      for (size_t i = 0; i < cells.size(); ++i)
        if (!cells[i].empty() && (i >= columns_.size() || columns_[i].name.empty()))
          invalid("line {}: {} is in column {}, which has no name in the header", rows.line(),
                  quote(cells[i]), i + 1);
      // A row that stops early may be a cut-off file, or a note below the table.
      if (cells.size() < columns_.size() && !columns_[cells.size()].name.empty())
        invalid("line {}: the row has {} cells, and the header {}", rows.line(), cells.size(),
                columns_.size());
      cells.resize(columns_.size());
      return true;
    }
    return false;
  }

  void guess_types() {
    if (std::all_of(columns_.begin(), columns_.end(), [](const column& each) { return each.type; }))
      return;
    csv_reader rows = rows_;
    for (std::vector<std::string> cells; next_row(rows, cells);)
      for (size_t i = 0; i < cells.size(); ++i)
        if (!columns_[i].type && !cells[i].empty())
          columns_[i].guess.see(cells[i], rows.line(), rows.separator() != ',');
    for (column& each : columns_)
      if (!each.type)
        each.type = each.guess.type(each.name);
  }

  static value labels_in(std::string_view cell) {
    if (cell.starts_with('['))
      return parse_json(cell);
    list labels;
    for (std::string_view label : split(cell, ";"))
      labels.emplace_back(trim(label));
    return value(std::move(labels));
  }

  map to_record(const std::vector<std::string>& cells) const {
    map record;
    for (size_t i = 0; i < cells.size(); ++i) {
      const column& each = columns_[i];
      const std::string_view cell = exported_ ? unguarded(cells[i]) : std::string_view{cells[i]};
      if (!cell.empty())
        record.emplace(each.name, each.is_field && each.name == fields::labels[0]
                                      ? labels_in(cell)
                                      : read_cell(cell, each.type.value_or(cell_type::text)));
    }
    return record;
  }

  /// An empty field is given as null, so that no property column can stand in for it.
  void put(map record, loader& into) const {
    if (has_nodes_ && (!has_edges_ || record.contains(fields::id[0]))) {
      if (has_edges_ && record.contains(fields::source[0]))
        invalid("a row is a node or a relationship, and this has both an id and a source");
      record.insert({{std::string{fields::id[0]}, {}}, {std::string{fields::labels[0]}, {}}});
      return into.put(to_node(std::move(record)));
    }
    for (const auto& names : {fields::source, fields::target, fields::rel_type})
      record.try_emplace(std::string{names[0]});
    into.put(to_edge(std::move(record)));
  }

  void check_not_total(const std::vector<std::string>& cells) const {
    const std::string word = letters_of(cells[0]);
    if (exported_ || (word != "total" && word != "grandtotal"))
      return;
    std::vector<std::string> more;
    if (csv_reader ahead = rows_; !ahead.next(more))
      invalid(
          "the last row looks like a sum of the others: remove it, or move it up if it is data");
  }

  csv_reader rows_;
  std::vector<std::string> header_;
  bool exported_;
  std::vector<column> columns_;
  bool has_nodes_ = false;
  bool has_edges_ = false;
};

/// The table whose header is this line, with the separator that gives it the most columns.
std::optional<csv_table> table_at(std::string_view text, size_t line) {
  std::optional<csv_table> best;
  size_t widest = 0;
  for (const char separator : {',', ';', '\t', '|'}) {
    csv_reader rows{text, separator, line};
    std::vector<std::string> header;
    try {
      if (!rows.next(header) || header.size() <= widest)
        continue;
    } catch (const problem&) {
      continue; // Quotes make no sense with this separator.
    }
    if (csv_table table{rows, header}; table.is_graph()) {
      best = std::move(table);
      widest = header.size();
    }
  }
  return best;
}

} // namespace

void import_csv(loader& into, std::string_view text, const progress& report) {
  for (size_t line = 1; line <= max_lines_above_header && !text.empty(); ++line, take_line(text))
    if (auto table = text.starts_with('#') ? std::nullopt : table_at(text, line))
      return table->load(into, report);
  invalid("found no header: name a column id for nodes, or source, target and type for edges");
}

} // namespace graph_os::graph
