#pragma once

#include "config/secrets/secrets.hpp"
#include "tools/graph-os/server_lists/server_lists.hpp"

namespace graph_os::server_lists {

enum class merge_result : uint8_t { added, merged, conflict, skipped, invalid };

std::string_view to_string(merge_result value);

struct merged_server {
  std::string name;
  merge_result result;
  std::vector<std::string> notes;
  std::vector<std::string> needs;
};

/// Adds the servers to the text of a catalog, and their credentials to the secret store.
expected<std::vector<merged_server>> merge(const server_list& list, std::string& catalog_text,
                                           const config::secrets& secrets);

} // namespace graph_os::server_lists
