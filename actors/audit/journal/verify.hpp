#pragma once

#include <optional>
#include <string>
#include <vector>

#include "actors/audit/journal/source.hpp"
#include "config/base/error.hpp"

namespace graph_os::audit {

/// The first thing that is wrong with a chain.
struct chain_fault {
  /// changed, removed, reordered, inserted, unkeyed or unverifiable.
  std::string_view kind;

  /// The number of the record in its chain.
  uint64_t seq = 0;

  /// Where it is or should be. Empty and 0 when that file is gone.
  std::string file;
  size_t line = 0;
  std::string message;
};

/// The last sound record of a chain.
struct chain_head {
  std::string chain;
  uint64_t seq = 0;
  std::string hash;
  std::string time;
};

struct chain_report {
  chain_head head;
  uint64_t records = 0;
  bool keyed = false;

  /// Whether the chain ends in part of a line, as a crash can leave it. That is no fault.
  bool torn = false;
  std::optional<chain_fault> fault;

  /// The latest cut-off in this chain's retention records, which excuses older records of any
  /// chain.
  std::string retention_cutoff;
};

struct verify_options {
  std::vector<std::string> keys;

  /// Where there are keys, a chain with none is a fault unless this is set: anyone can write one.
  bool accept_unkeyed = false;

  /// From an earlier check. Each must still be in the log, unless retention has removed it.
  std::vector<chain_head> earlier;
};

/// Checks every chain of the log, in constant memory. Blocks.
expected<std::vector<chain_report>> verify(const log_source& log, const verify_options& options);

/// The reports as one JSON object: `{ok, records, chains: [...]}`.
std::string to_json(const std::vector<chain_report>& reports);

/// The heads in what `to_json` wrote.
expected<std::vector<chain_head>> parse_heads(std::string text);

} // namespace graph_os::audit
