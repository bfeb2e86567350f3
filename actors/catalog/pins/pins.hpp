#pragma once

#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "actors/storage/storage.hpp"

namespace graph_os {

/// A tool as its child lists it now.
struct sighting {
  std::string_view tool;
  std::string_view fingerprint;
  std::string_view definition;
  bool read_only = false;
};

/// How a sighting stands to its pin.
struct pin_verdict {
  enum class standing : uint8_t { pinned, changed, added };

  standing state = standing::pinned;

  /// Whether the tool has called itself read-only ever since it was pinned.
  bool read_only = false;

  /// Whether this is the first time that any process has seen it so.
  bool news = false;

  /// The fingerprint that it had before; empty for a new tool.
  std::string earlier;
};

struct pin_review {
  /// One for each sighting.
  std::vector<pin_verdict> verdicts;

  /// What `pin_store::acceptances` gave at that moment.
  int64_t acceptances = 0;

  /// Why what is new could not be stored; the verdicts hold all the same.
  std::string unsaved;
};

struct pin {
  std::string server;
  std::string tool;

  /// Both empty for a new tool that waits to be accepted.
  std::string fingerprint;
  std::string definition;

  /// What was seen last.
  std::string seen_fingerprint;
  std::string seen_definition;

  /// Whether it now calls itself read-only and is not believed.
  bool tier_held = false;

  bool pending() const { return tier_held || fingerprint != seen_fingerprint; }
};

/// A change of fingerprint, for the audit log.
std::string describe_change(std::string_view before, std::string_view after);

/// The definition that each tool had when it was first seen or last accepted. Every call blocks;
/// any thread may call.
class pin_store {
public:
  static constexpr size_t max_pins_per_server = 100'000;

  static storage::store schema();

  explicit pin_store(storage::engine_ptr engine) : engine_{std::move(engine)} {}

  /// Compares a listing with the pins, and records it. A server's first listing is pinned as it is;
  /// a later new tool is too, unless `strict`.
  expected<pin_review> review(const std::string& server, std::span<const sighting> tools,
                              bool strict);

  /// Goes up with every acceptance for `server`.
  expected<int64_t> acceptances(const std::string& server);

  /// In the order of server and tool.
  expected<std::vector<pin>> list();

  /// Pins what was last seen of a tool, provided that it is still what `seen` shows.
  expected<void> accept(const pin& seen);

private:
  template <class F>
  auto with_database(F work);

  storage::engine_ptr engine_;
  std::mutex mutex_;
  std::unique_ptr<storage::connection> db_;
};

} // namespace graph_os
