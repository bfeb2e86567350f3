#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string>

#include "actors/audit/journal/source.hpp"
#include "config/base/access.hpp"
#include "config/base/error.hpp"

namespace graph_os::audit {

/// Which records are wanted. What is empty matches all.
struct filter {
  /// From `since`, up to but not including `until`.
  std::optional<timestamp> since;
  std::optional<timestamp> until;

  /// Keeps a reader to one principal's records.
  std::optional<principal> owner;

  /// A subject or a user name.
  std::string subject;

  /// A name or a glob.
  std::string tool;
  std::string server;

  /// A call's outcome, or the name of an event.
  std::string outcome;
  std::string task_id;
  std::string call_id;
};

/// Reads a date, an RFC 3339 time (UTC unless it has an offset), or an age such as 2h.
std::optional<timestamp> parse_time(std::string_view text, timestamp now);

/// Sets one field of `wanted` from text that a person or a model typed. `name` is since, until,
/// subject, tool, server, outcome, task_id or call_id.
expected<void> set_filter(filter& wanted, std::string_view name, std::string_view text,
                          timestamp now);

struct query {
  filter wanted;

  /// Where an earlier `read_records` stopped. Empty starts at the newest record.
  std::string cursor;

  /// Reading stops, with a cursor, after this much of the log, however few records matched.
  size_t most_bytes = std::numeric_limits<size_t>::max();
};

/// Calls `take` with each matching record of all processes, newest first, as checked JSON text,
/// until it returns false. Returns the cursor of what follows, or "" at the end of the log.
///
/// Files are read backwards and bisected by time, so a page costs the same however many records lie
/// before or after it. Lines that are no records are passed over: `verify` reports them. Blocks.
expected<std::string> read_records(const log_source& log, const query& asked,
                                   const std::function<bool(std::string_view)>& take);

} // namespace graph_os::audit
