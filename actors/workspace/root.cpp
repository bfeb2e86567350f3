#include "actors/workspace/root.hpp"

#include <algorithm>
#include <utility>

#include "actors/workspace/folder.hpp"
#include "config/catalog_file/catalog_file.hpp"
#include "config/catalog_file/inspect.hpp"
#include "config/catalog_file/placeholders.hpp"
#include "config/secrets/secrets.hpp"
#include "config/settings/reference.hpp"

namespace graph_os::workspace {
namespace {

namespace fs = std::filesystem;

/// What a path is, in words, and the path.
using guarded_paths = std::vector<std::pair<std::string, fs::path>>;

fs::path real_path(const fs::path& path) {
  std::error_code unknown;
  auto real = fs::weakly_canonical(path, unknown);
  return (unknown ? path : real) / "";
}

/// Whether `path` lies in `outer`, or is reached through a link that does, which could be replaced.
bool passes_through(const fs::path& path, const fs::path& outer, int links_left = 16) {
  fs::path reached;
  return std::ranges::any_of(path, [&](const fs::path& step) {
    auto parent = std::exchange(reached, reached / step);
    std::error_code no_link;
    auto target = fs::read_symlink(reached, no_link);
    return real_path(reached).native().starts_with(outer.native()) ||
           (!no_link && links_left > 0 && passes_through(parent / target, outer, links_left - 1));
  });
}

void add_secret_file(guarded_paths& paths, std::string_view owner, std::string_view reference,
                     const config::settings& values) {
  if (auto file = config::referenced_file(reference, values); !file.empty())
    paths.emplace_back(fmt::format("a secret file of {}", owner), file);
}

void add_children(guarded_paths& paths, const config::settings& values) {
  // A catalog that cannot be read stops the start elsewhere, with its own message.
  auto catalog = config::load_catalog(values).value_or(config::fleet_catalog{});
  for (auto& child : catalog.entries) {
    auto owner = fmt::format("the fleet entry \"{}\"", child.name);
    config::for_each_value(child.target, [&](std::string_view, std::string& value) {
      for (const auto& part : config::find_placeholders(value))
        add_secret_file(paths, owner, part.name, values);
    });
    if (child.target.command.starts_with('/'))
      paths.emplace_back("the command of " + owner, child.target.command);
  }
}

guarded_paths paths_to_guard(const config::settings& values) {
  guarded_paths paths{{"the config", values.config_file()},
                      {"the fleet catalog", values.mcp_config},
                      {"the state folder", values.state_folder},
                      {"the file of AUTH_JWT_PUBLIC_KEY", values.auth_jwt_public_key},
                      {"the file of MCP_TLS_CERTFILE", values.mcp_tls_certfile},
                      {"the file of MCP_TLS_KEYFILE", values.mcp_tls_keyfile}};
  for (const auto& [name, reference] : config::secret_references(values))
    add_secret_file(paths, name, reference, values);
  add_children(paths, values);
  return paths;
}

} // namespace

expected<void> check_root(const config::settings& values) {
  auto root = real_path(values.workspace_root);
  for (const auto& [what, path] : paths_to_guard(values))
    if (passes_through(path, root))
      return fail("holds {}, which an agent could then read or change; choose a folder of its own",
                  what);
  for (const char* ours : {"audit", "secrets"})
    if (root.native().starts_with(real_path(values.state_folder / ours).native()))
      return fail("lies in the state folder's \"{}\"; choose a folder of its own", ours);
  return {};
}

expected<fs::path> prepare_root(const config::settings& values) {
  if (auto safe = check_root(values); !safe)
    return fail(safe.error());
  auto root = real_path(values.workspace_root);
  std::error_code cause;
  fs::create_directories(root, cause);
  try {
    folder::open(root);
  } catch (const problem& failed) {
    return fail("cannot be used: {}", cause ? cause.message() : failed.what());
  }
  return root;
}

} // namespace graph_os::workspace
