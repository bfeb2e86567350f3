#pragma once

#include <catch2/catch.hpp>

#include "actors/audit/journal/fields.hpp"
#include "actors/audit/journal/files.hpp"
#include "actors/audit/journal/reader.hpp"
#include "actors/audit/journal/verify.hpp"
#include "actors/audit/journal/writer.hpp"
#include "config/base/json.hpp"

namespace graph_os::test {

/// 2026-07-28T12:00:00Z.
inline const timestamp noon = std::chrono::system_clock::from_time_t(1'785'240'000);

inline std::string fields_of(const audit_record& record) {
  std::string fields;
  audit::append_fields(fields, record);
  return fields;
}

inline void write_record(audit::writer& journal, const audit_record& record, timestamp time) {
  REQUIRE(journal.add(fields_of(record), time));
  REQUIRE(journal.flush(time));
}

/// Newest first.
inline std::vector<json> records_in(const std::filesystem::path& folder,
                                    const audit::filter& wanted = {}) {
  std::vector<json> records;
  REQUIRE(audit::read_records(audit::folder_log{folder}, {wanted}, [&](std::string_view line) {
    records.push_back(wire::to_json(line).value());
    return true;
  }));
  return records;
}

/// The kind and record number of each chain's fault, or "" when the log is sound.
inline std::string faults_in(const std::filesystem::path& folder,
                             const audit::verify_options& options = {}) {
  std::string faults;
  auto reports = audit::verify(audit::folder_log{folder}, options).value();
  for (const auto& report : reports)
    if (report.fault)
      faults += fmt::format("{} {}", report.fault->kind, report.fault->seq);
  return faults;
}

} // namespace graph_os::test
