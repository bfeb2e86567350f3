#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace graph_os::test {

using gherkin_table = std::vector<std::vector<std::string>>;

struct gherkin_step {
  /// Without its Given, When, Then or And.
  std::string text;
  std::string block;
  gherkin_table table;
};

struct scenario {
  std::string name;
  std::vector<gherkin_step> steps;
};

/// The scenarios of a feature file, with the background put in and one for each example.
std::vector<scenario> read_feature(const std::filesystem::path& file);

} // namespace graph_os::test
