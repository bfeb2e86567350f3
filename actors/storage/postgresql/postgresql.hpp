#pragma once

#include "actors/storage/unknown_outcome.hpp"

/// The shared engine. Each store is the schema `graph_os_NAME`. It differs from the embedded one
/// so:
///
/// - A statement that fails ends its transaction, and NULL sorts last.
/// - A key of an index holds about 2,700 bytes.
/// - A null parameter needs a column beside it to give it a type, so `$1 IS NULL` does not run.
/// - Single statements outside a transaction wait for a write transaction, but not for each other.
/// - Every commit is synced, whatever `sync_on_commit` says.
/// - A hold lapses while the server is out of reach, and is then taken again if it is free. So it
///   tells who is alive, and what must have one owner names that owner in its row.
namespace graph_os::storage {

/// The most connections that one engine has for statements. One more keeps all its holds.
constexpr size_t postgresql_pool_size = 10;

/// Asked at each new connection, so that a rotated password needs no restart. Empty: none.
using password_source = std::function<expected<std::string>()>;

/// Connects to the first of the `postgresql://` URLs that is a writable primary, and stays with it
/// until it fails. No error holds a host, a user name or a password.
expected<engine_ptr> postgresql_engine(const std::vector<std::string>& urls,
                                       password_source password);

} // namespace graph_os::storage
