#include "config/catalog_file/keys.hpp"

#include <array>

#include "config/base/text.hpp"
#include "config/settings/kinds.hpp"

namespace graph_os::config {
namespace {

constexpr std::array<std::string_view, 5> transport_names{"stdio", "remote", "streamable-http",
                                                          "sse", "http"};
constexpr std::array<std::string_view, 3> protocol_names{"auto", "legacy", "modern"};
constexpr std::array<std::string_view, 3> isolation_names{"session", "principal", "shared"};

expected<child_transport> read_child_transport(const json& value) {
  return read_choice(value, transport_names).transform([](size_t index) {
    return transport_names[index] == "http" ? child_transport::streamable_http
                                            : static_cast<child_transport>(index);
  });
}

expected<child_protocol> read_protocol(const json& value) {
  return read_enum<child_protocol>(value, protocol_names);
}

expected<isolation> read_isolation(const json& value) {
  return read_enum<isolation>(value, isolation_names);
}

expected<bool> read_pins(const json& value) {
  constexpr std::array<std::string_view, 2> names{"default", "strict"};
  return read_enum<bool>(value, names);
}

/// Unlike other lists, never split or trimmed: only a shell would know where.
expected<std::vector<std::string>> read_arguments(const json& value) {
  if (!value.is_array())
    return fail("must be a list, with one string for each argument");
  std::vector<std::string> arguments;
  for (const auto& item : value)
    if (auto stored = store(arguments.emplace_back(), read_exact_text(item)); !stored)
      return fail("has an argument that {}", stored.error().message);
  return arguments;
}

expected<string_map> read_named_values(const json& value, std::string_view forbidden) {
  auto map = read_text_map(value);
  for (const auto& [name, text] : map.value_or(string_map{}))
    if (name.empty() || name != printable(name) ||
        name.find_first_of(forbidden) != std::string::npos)
      return fail("has the invalid name \"{}\"",
                  printable(name.substr(0, name.find_first_of(forbidden))));
  return map;
}

expected<string_map> read_variables(const json& value) {
  return read_named_values(value, "=");
}

expected<string_map> read_headers(const json& value) {
  return read_named_values(value, ": ");
}

expected<std::optional<oauth_client>> read_child_oauth(const json& value) {
  if (auto wanted = read_switch(value))
    return *wanted ? std::optional{oauth_client{}} : std::nullopt;
  return read_oauth_client(value);
}

expected<tier_globs> read_tiers(const json& value) {
  auto object = read_object(value);
  if (!object)
    return fail(object.error());
  tier_globs tiers;
  for (const auto& [name, item] : object->items()) {
    auto which = parse_tier(lower(name));
    if (!which)
      return fail("has \"{}\"; the tiers are read, file and write", printable(name));
    auto globs = read_list(item);
    if (!globs)
      return fail("has \"{}\", which {}", name, globs.error().message);
    auto& list = which == tier::read ? tiers.read : which == tier::file ? tiers.file : tiers.write;
    list.insert(list.end(), globs->begin(), globs->end());
  }
  return tiers;
}

expected<void> read_both_timeouts(const json& value, child_entry& entry) {
  return read_positive_seconds(value).transform(
      [&](duration timeout) { entry.call_timeout = entry.initialization_timeout = timeout; });
}

template <class Field, class Value>
entry_key policy(std::string_view name, Field child_entry::* field,
                 expected<Value> (*read)(const json&)) {
  return {name,
          [=](const json& value, child_entry& entry) { return store(entry.*field, read(value)); }};
}

template <class Value>
entry_key target(std::string_view name, Value child_target::* field,
                 expected<Value> (*read)(const json&)) {
  return {name,
          [=](const json& value, child_entry& entry) {
            return store(entry.target.*field, read(value));
          },
          false};
}

entry_key own(entry_key key) {
  key.fleet_wide = false;
  return key;
}

} // namespace

std::string_view to_string(child_transport value) {
  return transport_names[static_cast<size_t>(value)];
}

std::string_view to_string(child_protocol value) {
  return protocol_names[static_cast<size_t>(value)];
}

std::string_view to_string(isolation value) {
  return isolation_names[static_cast<size_t>(value)];
}

const std::vector<entry_key>& entry_keys() {
  static const std::vector<entry_key> keys{
      own(policy("disabled", &child_entry::disabled, read_switch)),
      own(policy("description", &child_entry::description, read_text)),
      own(policy("prefix", &child_entry::prefix, read_text)),
      target("command", &child_target::command, read_trimmed),
      target("args", &child_target::args, read_arguments),
      target("env", &child_target::env, read_variables),
      target("cwd", &child_target::cwd, read_trimmed),
      target("url", &child_target::url, read_trimmed),
      target("headers", &child_target::headers, read_headers),
      target("oauth", &child_target::oauth, read_child_oauth),
      own(policy("type", &child_entry::transport, read_child_transport)),
      own(policy("transport", &child_entry::transport, read_child_transport)),
      policy("protocol", &child_entry::protocol, read_protocol),
      policy("enabledTools", &child_entry::enabled_tools, read_list),
      policy("disabledTools", &child_entry::disabled_tools, read_list),
      policy("required_scopes", &child_entry::required_scopes, read_list),
      policy("tiers", &child_entry::tiers, read_tiers),
      policy("trust_annotations", &child_entry::trust_annotations, read_switch),
      policy("preapproved", &child_entry::preapproved, read_list),
      policy("pins", &child_entry::strict_pins, read_pins),
      policy("isolation", &child_entry::isolation, read_isolation),
      policy("max_connections", &child_entry::max_connections, read_positive),
      policy("parallel_writes", &child_entry::parallel_writes, read_switch),
      policy("roots", &child_entry::roots, read_switch),
      {"timeout", read_both_timeouts},
      policy("call_timeout", &child_entry::call_timeout, read_positive_seconds),
      policy("initialization_timeout", &child_entry::initialization_timeout, read_positive_seconds),
      policy("max_concurrency", &child_entry::max_concurrency, read_positive),
      policy("queue_timeout", &child_entry::queue_timeout, read_seconds),
      policy("pool_size", &child_entry::pool_size, read_positive),
      policy("idle_timeout", &child_entry::idle_timeout, read_seconds),
      policy("max_restarts", &child_entry::max_restarts, read_count),
      policy("restart_window", &child_entry::restart_window, read_positive_seconds),
      policy("breaker_threshold", &child_entry::breaker_threshold, read_positive),
      policy("breaker_cooldown", &child_entry::breaker_cooldown, read_seconds),
  };
  return keys;
}

} // namespace graph_os::config
