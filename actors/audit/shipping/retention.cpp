#include "actors/audit/shipping/retention.hpp"

#include <set>

#include "actors/audit/shipping/archive.hpp"

namespace graph_os::audit {

size_t expired_records::file_count() const {
  std::set<std::string_view> names;
  for (const auto* place : {&local, &archived})
    for (const auto& file : *place)
      names.insert(file.name);
  return names.size();
}

expected<expired_records> find_expired(const folder_log& folder, const storage::engine_ptr& engine,
                                       timestamp cutoff) try {
  auto in_use = [&](const journal_file& file) { return folder.is_in_use(file.name); };
  if (!is_shared(*engine))
    return expired_records{expired_files(folder, cutoff, in_use)};
  const archive shared{engine};
  auto shipped = shared.positions(folder.files());
  auto needed = [&](const journal_file& file) {
    return in_use(file) || shipped[file.name] < file.bytes;
  };
  return expired_records{expired_files(folder, cutoff, needed),
                         expired_files(shared, cutoff, [](const journal_file&) { return false; })};
} catch (const std::runtime_error& cause) {
  return fail(error{cause.what()});
}

expected<void> delete_expired(const folder_log& folder, const storage::engine_ptr& engine,
                              const expired_records& expired) try {
  for (const auto& file : expired.local)
    std::filesystem::remove(folder.path() / file.name);
  archive shared{engine};
  for (const auto& file : expired.archived)
    shared.expire(file);
  return {};
} catch (const std::runtime_error& cause) {
  return fail(error{cause.what()});
}

} // namespace graph_os::audit
