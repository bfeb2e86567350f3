#include "actors/workspace/workspace.hpp"

#include "actors/interfaces/blocking_handler.hpp"
#include "actors/workspace/actions.hpp"
#include "actors/workspace/root.hpp"

namespace graph_os {
namespace {

/// They mostly wait for the disk, and each may hold a large file.
constexpr size_t workspace_threads = 4;

constexpr std::string_view workspace_schema =
    R"({"type":"object","properties":{)"
    R"("action":{"type":"string","enum":["list","read","write","edit","delete"]},)"
    R"("path":{"type":"string","description":"Relative to the workspace; optional for list"},)"
    R"("content":{"type":"string","description":"For write: the whole file"},)"
    R"("encoding":{"type":"string","enum":["utf-8","base64"],"default":"utf-8"},)"
    R"("old_text":{"type":"string","description":"For edit: the exact text to replace"},)"
    R"("new_text":{"type":"string","description":"For edit: what takes its place"},)"
    R"("replace_all":{"type":"boolean","default":false},)"
    R"("recursive":{"type":"boolean","default":false,"description":"For list"}},)"
    R"("required":["action"],"additionalProperties":false})";

} // namespace

expected<builtin_list> workspace_tools(const config::settings& values) {
  if (values.workspace_root.empty())
    return builtin_list{};
  auto root = workspace::prepare_root(values);
  if (!root)
    return fail("WORKSPACE_ROOT {}", root.error().message);
  return builtin_list{{
      .name = "workspace_file",
      .description = "List, read, write, edit or delete files in your own workspace folder: notes, "
                     "drafts, scripts and other working files. Needs no confirmation.",
      .tier = tier::file,
      .input_schema = std::string{workspace_schema},
      .handler = blocking_handler(workspace_threads,
                                  [root = *root](const builtin_call& call) {
                                    return workspace::run_action(root, *call.caller,
                                                                 call.arguments);
                                  }),
  }};
}

} // namespace graph_os
