#pragma once

#include <limits>
#include <map>
#include <string>
#include <vector>

#include "actors/audit/journal/source.hpp"
#include "config/secrets/secrets.hpp"

/// What in the audit log deserves a person's look. Findings are advisory: only the command line and
/// the console use this library, so none can block or approve a call.
namespace graph_os::audit {

struct finding {
  /// refusal_burst, first_write, error_jump, size_jump or definition_change.
  std::string_view kind;
  std::string summary;

  /// Each is empty where it does not apply.
  std::string subject;
  std::string server;
  std::string tool;

  /// The times of its first and last record.
  std::string from;
  std::string to;

  /// How many records it rests on, by outcome or event.
  std::map<std::string, size_t> outcomes;

  /// Up to ten of them, as JSON text, newest first.
  std::vector<std::string> evidence;

  /// A model's words, and that model's name. Set by `explain`.
  std::string explanation;
  std::string model;

  size_t count() const;
  std::string to_json() const;
};

struct findings_query {
  /// Older records only say what was usual.
  timestamp since;

  /// How much of the log is read, from its newest record back.
  size_t most_bytes = std::numeric_limits<size_t>::max();
};

struct findings_report {
  /// Newest first.
  std::vector<finding> found;

  /// False when `most_bytes` left older records unread, or more than 1,000 findings were left out.
  bool complete = true;
};

/// Blocks.
expected<findings_report> find_findings(const log_source& log, const findings_query& asked);

/// Asks the model at FINDINGS_LLM_URL about one finding. It is sent the kind, server, tool, times
/// and counts: no arguments, and nothing that names a person. Blocks.
expected<void> explain(finding& one, const config::settings& values,
                       const config::secrets& secrets);

} // namespace graph_os::audit
