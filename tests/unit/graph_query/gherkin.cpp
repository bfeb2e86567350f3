#include "tests/unit/graph_query/gherkin.hpp"

#include "config/base/files.hpp"
#include "config/base/text.hpp"

namespace graph_os::test {
namespace {

std::vector<std::string> cells_of(std::string_view line) {
  std::vector<std::string> cells;
  for (std::string_view cell : split(line.substr(0, line.rfind('|')), "|"))
    cells.emplace_back(trim(cell));
  return cells;
}

void fill_in(std::string& text, const std::string& name, const std::string& example) {
  const std::string mark = '<' + name + '>';
  for (size_t at = 0; (at = text.find(mark, at)) != std::string::npos; at += example.size())
    text.replace(at, mark.size(), example);
}

void add_examples(scenario outline, std::vector<scenario>& all) {
  if (!outline.steps.back().text.empty())
    return all.push_back(std::move(outline));
  const gherkin_table examples = std::move(outline.steps.back().table);
  outline.steps.pop_back();
  for (size_t row = 1; row < examples.size(); ++row) {
    scenario& filled = all.emplace_back(outline);
    filled.name += fmt::format(", example {}", row);
    for (size_t column = 0; column < examples[0].size(); ++column) {
      for (gherkin_step& step : filled.steps) {
        fill_in(step.block, examples[0][column], examples[row].at(column));
        for (auto& cells : step.table)
          for (std::string& cell : cells)
            fill_in(cell, examples[0][column], examples[row].at(column));
      }
    }
  }
}

} // namespace

std::vector<scenario> read_feature(const std::filesystem::path& file) {
  const std::string text = read_file(file).value();
  // The first is the background. Examples are read as a last step with no text.
  std::vector<scenario> written(1);
  bool in_block = false;
  for (std::string_view raw : split(text, "\r\n")) {
    const std::string_view line = trim(raw);
    const std::string_view word = line.substr(0, line.find(' '));
    auto& steps = written.back().steps;
    if (line == R"(""")")
      in_block = !in_block;
    else if (in_block)
      steps.back().block.append(line).append("\n");
    else if (word.starts_with("Scenario"))
      written.push_back(
          {file.stem().string() + std::string{line.substr(line.find(':') + 1)}, written[0].steps});
    else if (word == "Examples:")
      steps.emplace_back();
    else if (line.starts_with('|'))
      steps.back().table.push_back(cells_of(line));
    else if (word == "Given" || word == "When" || word == "Then" || word == "And")
      steps.push_back({std::string{line.substr(word.size() + 1)}});
  }
  std::vector<scenario> all;
  for (size_t i = 1; i < written.size(); ++i)
    add_examples(std::move(written[i]), all);
  return all;
}

} // namespace graph_os::test
