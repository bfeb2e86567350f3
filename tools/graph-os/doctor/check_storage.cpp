#include <unistd.h>

#include "actors/storage/postgresql/configured.hpp"
#include "tools/graph-os/doctor/checks.hpp"

namespace graph_os::doctor {
namespace {

/// Whether files can be kept in `folder`, which need not exist yet. Creates nothing.
findings check_folder(const std::filesystem::path& folder, std::string_view called) {
  namespace fs = std::filesystem;
  constexpr uintmax_t little_space = 100 << 20;
  std::error_code ignored;
  auto existing = folder;
  while (!fs::exists(existing, ignored) && existing.has_relative_path())
    existing = existing.parent_path();
  if (!fs::is_directory(existing, ignored) || ::access(existing.c_str(), W_OK | X_OK) != 0)
    return {
        {status::fail, fmt::format("the {} cannot be written", called),
         "Give this user the folder, or set AGENT_UTILITIES_DATA_DIR to one that it can write."}};
  findings found;
  if (fs::space(existing, ignored).available < little_space)
    found.push_back({status::warn, fmt::format("the disk of the {} has under 100 MiB free", called),
                     "Free some space: calls are refused when they cannot be recorded."});
  if (existing == folder && !fs::is_empty(folder, ignored) &&
      (fs::status(folder, ignored).permissions() &
       (fs::perms::group_all | fs::perms::others_all)) != fs::perms::none)
    found.push_back({status::warn, fmt::format("other users can open the {}", called),
                     "Run `chmod 700` on it."});
  return found;
}

finding check_postgresql(const subject& set_up) {
  if (!set_up.probe)
    return {status::skip, "PostgreSQL needs the network and was not tried",
            "Run `graph-os doctor --live` to try it."};
  if (auto engine = storage::postgresql_engine(set_up.values, set_up.secrets); !engine)
    return {status::fail, engine.error().message,
            "Name a running primary whose role may create schemas, and give its password in "
            "GRAPH_SERVICE_PASSWORD_REF."};
  return {status::ok, "PostgreSQL takes writes, and the role may create schemas"};
}

} // namespace

findings check_engine(const subject& set_up) {
  auto found = check_folder(set_up.values.state_folder, "state folder");
  if (set_up.values.graph_service_endpoints.empty())
    found.push_back({status::ok, "embedded SQLite, in a state folder that can be written"});
  else
    found.push_back(check_postgresql(set_up));
  return found;
}

findings check_audit(const subject& set_up) {
  const auto& values = set_up.values;
  auto found = check_folder(values.state_folder / "audit", "audit folder");
  bool keyed = !values.audit_key_ref.empty();
  if (!keyed && values.deployment_profile == config::profile::enterprise)
    found.push_back({status::fail, "the enterprise profile requires AUDIT_KEY_REF",
                     "Store a key with `openssl rand -hex 32 | graph-os secret set audit-key`, and "
                     "set AUDIT_KEY_REF to secret://audit-key."});
  if (auto key = keyed ? set_up.secrets->resolve(values.audit_key_ref) : ""; !key)
    found.push_back(failed_or_untried("AUDIT_KEY_REF: " + key.error().message,
                                      "Provide the secret, or correct the reference."));
  found.push_back({status::ok, fmt::format("the log can be written, with {} hash chain",
                                           keyed ? "a keyed" : "an unkeyed")});
  return found;
}

} // namespace graph_os::doctor
