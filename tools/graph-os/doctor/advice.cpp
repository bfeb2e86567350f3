#include "tools/graph-os/doctor/advice.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "config/base/json.hpp"
#include "config/base/text.hpp"
#include "config/catalog_file/launch.hpp"
#include "config/settings/url.hpp"
#include "tools/graph-os/doctor/checks.hpp"

namespace graph_os::doctor {
namespace {

using std::filesystem::path;

bool can_run(const config::launch& child) {
  auto runs = [](const path& file) {
    std::error_code ignored;
    return ::access(file.c_str(), X_OK) == 0 && !is_directory(file, ignored);
  };
  if (child.command.contains('/'))
    return runs(path{child.cwd} / child.command);
  return std::ranges::any_of(split(config::value_of(child.env, "PATH"), ":"),
                             [&](path folder) { return runs(folder / child.command); });
}

bool lies_in(const path& inner, const path& outer) {
  std::error_code ignored;
  auto real = [&](const path& given) { return (weakly_canonical(given, ignored) / "").string(); };
  return real(inner).starts_with(real(outer));
}

/// Looks at whole arguments, and at the paths in `--root=PATH` and `-v PATH:/data`.
bool covers_our_files(const config::launch& child, const config::settings& values) {
  for (const auto& argument : child.args) {
    auto pieces = split(argument, "=:,");
    pieces.emplace_back(argument);
    for (auto piece : pieces) {
      std::error_code ignored;
      auto given =
          config::absolute_path(piece, absolute(path{child.cwd} / ".", ignored), child.env);
      if (!piece.empty() && !piece.starts_with("//") && exists(given, ignored) &&
          (lies_in(values.config_file(), given) || lies_in(values.mcp_config, given) ||
           lies_in(values.state_folder, given) || lies_in(given, values.state_folder)))
        return true;
    }
  }
  return false;
}

bool is_filesystem_server(std::string_view word) {
  return word.contains("server-filesystem");
}

/// Whether `argument` is a script that an interpreter is to run, and is not there.
bool is_missing_script(const std::string& argument, const config::launch& child) {
  static const std::vector<std::string> interpreters{
      "node", "nodejs", "bun", "deno", "tsx", "python*", "ruby", "php", "java", "sh", "bash"};
  static const std::vector<std::string> scripts{"*.[jt]s", "*.[mc][jt]s", "*.py", "*.rb",
                                                "*.php",   "*.jar",       "*.sh"};
  static const std::vector<std::string> no_paths{"-*", "*:*", "[!/]* *"};
  std::error_code ignored;
  return matches_any(interpreters, path{child.command}.filename()) &&
         matches_any(scripts, argument) && !matches_any(no_paths, argument) &&
         !exists(path{child.cwd} / argument, ignored);
}

void examine_paths(const config::launch& child, findings& found) {
  std::error_code ignored;
  if (!child.cwd.empty() && !is_directory(path{child.cwd}, ignored))
    found.push_back({status::fail, "needs a path: its \"cwd\" is no folder", "Correct \"cwd\"."});
  // These take paths that are on another file system.
  static const std::vector<std::string> elsewhere{"docker", "podman", "ssh", "kubectl", "wsl*"};
  if (matches_any(elsewhere, path{child.command}.filename()))
    return;
  static const std::vector<std::string> paths{"/*/*", "[A-Za-z]:[\\\\/]*"};
  for (size_t i = 0; i < child.args.size(); ++i) {
    // A file that the child will make is fine, as long as its folder is there.
    if (path given = child.args[i];
        is_missing_script(given, child) ||
        (matches_any(paths, given) && !exists(given, ignored) &&
         !(given.has_extension() && exists(given.parent_path(), ignored))))
      found.push_back({status::warn,
                       fmt::format("needs a path: argument {} is not on this machine", i + 1),
                       "Correct the path in \"args\"."});
  }
}

void examine_process(const config::child_entry& entry, const config::launch& child,
                     const config::settings& values, findings& found) {
  if (!can_run(child))
    found.push_back({status::fail, "has a command that is not installed or not on the PATH",
                     "Install the command or give its full path; its arguments go in \"args\"."});
  examine_paths(child, found);
  if (covers_our_files(child, values))
    found.push_back({status::warn, "has an argument that covers graph-os's own config or state",
                     "Give the child a narrower folder: through this one an agent can read "
                     "secrets, change the catalog or edit the audit log."});
  if (!entry.roots && is_filesystem_server(child.args.empty() ? child.command : child.args.back()))
    found.push_back({status::warn, "needs a folder or `roots`: it names no folder to serve",
                     "Add the folders to \"args\", or set \"roots\": true to let the client's "
                     "roots reach it."});
}

bool runs_commands(const json& tool) {
  static const std::vector<std::string> names{
      "bash",          "*_bash",         "shell",         "*_shell",       "shell_*",
      "exec",          "*_exec",         "eval",          "*run*command*", "*exec*command*",
      "*run*script*",  "*exec*script*",  "*run*code*",    "*exec*code*",   "*start*process*",
      "*run*process*", "*run*terminal*", "*exec*python*", "*run*python*"};
  static const std::vector<std::string> descriptions{"*shell command*", "*terminal command*",
                                                     "*execute*a command*", "*arbitrary code*"};
  const auto& parameters = member(member(tool, "inputSchema"), "properties");
  auto is_free_text = [&](std::string_view name) {
    const auto& schema = member(parameters, name);
    return string_member(schema, "type") == "string" && !schema.contains("enum");
  };
  return matches_any(names, lower(string_member(tool, "name"))) ||
         matches_any(descriptions, lower(string_member(tool, "description").substr(0, 200))) ||
         is_free_text("command") || is_free_text("cmd");
}

finding start_failure(const config::child_entry& entry, const std::string& failure) {
  if (failure.contains("graph-os login"))
    return {status::fail, "needs a login", fmt::format("Run `graph-os login {}`.", entry.name)};
  return {status::fail, "did not start, or did not list its tools in time",
          "`graph-os fleet` shows its error and what it last printed."};
}

} // namespace

findings examine_entry(const config::child_entry& entry, const config::settings& values,
                       const config::secrets& secrets) {
  auto child = config::resolve(entry, secrets);
  if (!child) {
    auto problem = failed_or_untried(child.error().message,
                                     "Mend the entry in the catalog; the "
                                     "other children run without it.");
    problem.detail.insert(0, problem.status == status::fail ? "cannot start: " : "is unchecked: ");
    return {problem};
  }
  findings found;
  for (const auto& warning : entry.warnings)
    found.push_back({status::warn, "has a stray key: " + warning, "Remove the key."});
  if (entry.is_stdio())
    examine_process(entry, *child, values, found);
  else if (!config::parse_url(child->url)->is_secure() && !child->secret_values.empty())
    found.push_back({status::warn, "sends a credential over plain HTTP", "Use an https URL."});
  return found;
}

findings examine_child(const config::child_entry& entry, const probed_child& child) {
  if (!child.failure.empty())
    return {start_failure(entry, child.failure)};
  size_t offered = 0;
  size_t ungated = 0;
  std::vector<std::string> commands;
  for (const auto& text : child.tools) {
    auto tool = json::parse(text, nullptr, false);
    std::string name{string_member(tool, "name")};
    if (!entry.offers(name))
      continue;
    bool hinted =
        entry.trust_annotations && member(member(tool, "annotations"), "readOnlyHint") == true;
    bool gated = entry.stated_tier(name).value_or(hinted ? tier::read : tier::write) == tier::write;
    ++offered;
    ungated += gated ? 0 : 1;
    if (runs_commands(tool))
      commands.push_back(
          printable(shortened(name, 64)) +
          (gated && !matches_any(entry.preapproved, name) ? "" : " (with no confirmation)"));
  }
  findings found;
  if (offered > 0 && ungated == 0 && entry.tiers == config::tier_globs{})
    found.push_back(
        {status::warn,
         "needs `tiers`: none of its tools counts as read-only, so every call asks first",
         R"(Name the tools that only read, such as "tiers": {"read": ["get_*"]}.)"});
  if (!commands.empty())
    found.push_back(
        {status::warn,
         fmt::format("has tools that seem to run commands: {}", fmt::join(commands, ", ")),
         "A command can do all that this user can, approving calls included: list such "
         "tools in \"disabledTools\", or run the child in a container."});
  return found;
}

} // namespace graph_os::doctor
