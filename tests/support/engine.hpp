#pragma once

#include "actors/storage/storage.hpp"
#include "tests/support/files.hpp"

namespace graph_os::test {

/// Gives a line to tests/support/postgres.sh, which is started on first use, and returns the value.
std::string ask_postgres(const std::string& line);

/// An engine on one of that server's databases. Each engine is like a process of its own.
storage::engine_ptr postgres_engine(const std::string& database);

/// Whether GRAPH_OS_TEST_ENGINE is `postgresql`. CTest runs the tests of the stores both ways.
bool on_postgres();

/// The engine under test. It is empty at first, and the same folder leads to the same stores.
storage::engine_ptr engine_in(const scratch_folder& folder, bool shared = on_postgres());

} // namespace graph_os::test
