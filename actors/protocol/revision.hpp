#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace graph_os::mcp {

/// The revisions of MCP, oldest first.
enum class revision : uint8_t { v2024_11_05, v2025_03_26, v2025_06_18, v2025_11_25, v2026_07_28 };

inline constexpr std::array<std::string_view, 5> revision_names{
    "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"};

/// The last revision with `initialize` and sessions.
inline constexpr auto newest_legacy = revision::v2025_11_25;

/// The stateless revision.
inline constexpr auto modern = revision::v2026_07_28;

constexpr std::string_view to_string(revision value) {
  return revision_names[static_cast<size_t>(value)];
}

constexpr std::optional<revision> parse_revision(std::string_view name) {
  for (size_t i = 0; i < revision_names.size(); ++i)
    if (revision_names[i] == name)
      return static_cast<revision>(i);
  return std::nullopt;
}

/// Keys of `_meta`.
namespace meta {
inline constexpr std::string_view protocol_version = "io.modelcontextprotocol/protocolVersion";
inline constexpr std::string_view client_info = "io.modelcontextprotocol/clientInfo";
inline constexpr std::string_view capabilities = "io.modelcontextprotocol/clientCapabilities";
inline constexpr std::string_view log_level = "io.modelcontextprotocol/logLevel";
inline constexpr std::string_view server_info = "io.modelcontextprotocol/serverInfo";
inline constexpr std::string_view subscription_id = "io.modelcontextprotocol/subscriptionId";
inline constexpr std::string_view refusal = "graph-os/error";
inline constexpr std::string_view stored_result = "graph-os/result";
} // namespace meta

} // namespace graph_os::mcp
