#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/settings/settings.hpp"

namespace graph_os::config {

/// How a child is reached. `remote` is a URL whose transport is found out on connecting.
enum class child_transport : uint8_t { stdio, remote, streamable_http, sse };

enum class child_protocol : uint8_t { automatic, legacy, modern };

/// Who shares a connection.
enum class isolation : uint8_t { session, principal, shared };

std::string_view to_string(child_transport value);
std::string_view to_string(child_protocol value);
std::string_view to_string(isolation value);

/// Where a child is and what it is given.
struct child_target {
  std::string command;
  std::vector<std::string> args;
  string_map env;
  std::string cwd;

  std::string url;
  string_map headers;

  /// With a `token_url` and a `client_secret`, client credentials; otherwise a person's login.
  std::optional<oauth_client> oauth;

  bool operator==(const child_target&) const = default;
};

/// Globs of a child's own tool names.
struct tier_globs {
  std::vector<std::string> read;
  std::vector<std::string> file;
  std::vector<std::string> write;

  bool operator==(const tier_globs&) const = default;
};

/// One entry of the fleet catalog, with the fleet-wide defaults filled in.
struct child_entry {
  std::string name;
  std::string description;

  /// Why the entry cannot be used; empty when it can.
  std::string problem;

  /// What is odd but harmless.
  std::vector<std::string> warnings;

  /// As written: `resolve` expands variables and references.
  child_target target;
  child_transport transport = child_transport::stdio;
  child_protocol protocol = child_protocol::automatic;

  bool disabled = false;

  /// Unset offers every tool; an empty list offers none.
  std::optional<std::vector<std::string>> enabled_tools;
  std::vector<std::string> disabled_tools;
  std::vector<std::string> required_scopes;
  std::string prefix;
  tier_globs tiers;
  bool trust_annotations = true;
  std::vector<std::string> preapproved;

  /// `pins: "strict"`.
  bool strict_pins = false;

  config::isolation isolation = isolation::principal;
  size_t max_connections = 64;
  bool parallel_writes = false;
  bool roots = false;

  duration call_timeout = std::chrono::seconds{300};
  duration initialization_timeout = std::chrono::seconds{300};
  size_t max_concurrency = 8;
  duration queue_timeout = std::chrono::seconds{30};
  size_t pool_size = 1;
  duration idle_timeout = std::chrono::seconds{600};
  size_t max_restarts = 5;
  duration restart_window = std::chrono::seconds{300};
  size_t breaker_threshold = 5;
  duration breaker_cooldown = std::chrono::seconds{15};

  bool is_stdio() const { return transport == child_transport::stdio; }
  bool usable() const { return !disabled && problem.empty(); }

  /// Whether `enabledTools` and `disabledTools` let the child's `tool` through.
  bool offers(const std::string& tool) const;

  /// The strictest of `tiers` that names the child's `tool`.
  std::optional<tier> stated_tier(const std::string& tool) const;

  bool operator==(const child_entry&) const = default;
};

} // namespace graph_os::config
