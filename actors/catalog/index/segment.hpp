#pragma once

#include <span>
#include <string>

#include "actors/catalog/index/term_table.hpp"
#include "config/base/json.hpp"

namespace graph_os::ranking {

/// What a tool is found by.
struct tool_text {
  std::string name;

  /// The name that callers use.
  std::string prefixed_name;
  std::string title;
  std::string description;
  std::string parameter_names;

  /// The parameters' descriptions and allowed values.
  std::string parameter_notes;
  tier level = tier::write;

  /// Fills in the parameters.
  void read_schema(const json& input_schema);
};

/// The terms of one server's tools. Nothing in it depends on another server, so it is made once for
/// each listing; and no tool's postings depend on another tool, so a hidden one changes no score.
struct segment {
  segment(std::string_view server, std::string_view about, std::span<const tool_text> tools);

  term_table terms;
  std::vector<tier> tiers;
};

} // namespace graph_os::ranking
