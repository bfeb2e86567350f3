#pragma once

#include <deque>

#include "actors/audit/findings/findings.hpp"
#include "actors/protocol/wire.hpp"

/// Each detector is shown all records, newest first, and keeps only a window of them.
namespace graph_os::audit {

/// A record, with what every detector asks of it.
struct sighting {
  sighting(std::string_view record, std::string_view since);

  std::string text(std::string_view field) const { return wire::to_string(fields[field]); }

  std::string_view line;
  wire::object fields;

  /// A call's outcome, or the event.
  std::string outcome;

  /// Whether it lies in the period that is asked about.
  bool recent;
};

/// Ten or more refusals of one principal, none more than a minute after the one before, with ten
/// of them inside one minute.
class refusal_bursts {
public:
  void see(const sighting& record, std::vector<finding>& found);
  void finish(std::vector<finding>& found);

private:
  struct run {
    finding all;
    bool is_burst = false;
    std::deque<std::pair<timestamp, size_t>> last_minute;
    size_t in_last_minute = 0;
  };

  static void close(run& ended, std::vector<finding>& found);

  std::map<std::string, run> runs_;
};

/// The oldest record of a principal running a write tool.
class first_writes {
public:
  void see(const sighting& record);
  void finish(std::vector<finding>& found) const;

private:
  std::map<std::string, std::string> oldest_;
};

/// A child that starts failing, or a tool whose result is far larger than those before it.
class jumps {
public:
  void see(const sighting& record);
  void finish(std::vector<finding>& found);

private:
  struct sample {
    /// 1 or 0 for a failure; or a result's size.
    size_t value;

    /// The record, while it may still become evidence.
    std::string line;
  };

  struct series {
    /// Newest first.
    std::deque<sample> samples;
    finding jump;
  };

  /// Each judges the newest sample against those before it, and drops it.
  static void judge_errors(series& calls);
  static void judge_size(series& results);

  std::map<std::string, series> errors_;
  std::map<std::string, series> sizes_;
};

/// Adds an older record to those that `to` rests on.
void add_evidence(finding& to, std::string_view record);

} // namespace graph_os::audit
