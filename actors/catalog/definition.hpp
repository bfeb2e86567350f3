#pragma once

#include "actors/catalog/index/segment.hpp"
#include "actors/interfaces/builtin.hpp"

/// Reads what a child lists. A client refuses a whole list over one malformed member, so what is
/// listed in turn has only members of the types that the protocol names.
namespace graph_os::cataloguing {

/// A tool that is offered.
struct catalog_tool : tool_record {
  /// As its child gave it.
  wire::payload definition;
};

/// A tool's definition, read and compiled but not yet named or given a tier.
struct draft_tool {
  catalog_tool tool;
  ranking::tool_text text;
  std::string input_schema;
  bool says_read_only = false;

  /// Why it cannot be offered; empty when it can.
  std::string problem;
};

draft_tool read_tool(const wire::payload& definition);

draft_tool read_tool(const builtin& declared);

/// Its object in `tools/list`, once it has its name and tier.
std::string list_tool(const draft_tool& draft);

/// A prompt's object in `prompts/list`.
std::string list_prompt(const wire::object& definition, std::string_view name);

} // namespace graph_os::cataloguing
