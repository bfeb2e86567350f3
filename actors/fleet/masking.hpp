#pragma once

#include "config/catalog_file/catalog_file.hpp"
#include "config/secrets/secrets.hpp"

/// A call may carry the secret of a child that this process has not started, so the mask of the log
/// and the audit records learns them beforehand. What cannot be read is left to the child's start.
namespace graph_os::fleet {

/// Learns the secrets of the usable entries, but for those in Vault. Blocks on the disk.
void mask_local_secrets(const config::fleet_catalog& catalog, const config::settings& values,
                        const config::secrets& source);

/// The `vault://` references of an entry.
std::vector<std::string> vault_references(const config::child_entry& entry);

} // namespace graph_os::fleet
