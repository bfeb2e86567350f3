#include "tools/graph-os/server_lists/merge.hpp"

#include <fmt/format.h>

#include "config/base/text.hpp"
#include "config/catalog_file/catalog_file.hpp"
#include "config/catalog_file/inspect.hpp"
#include "config/catalog_file/placeholders.hpp"
#include "config/settings/json_edit.hpp"
#include "config/settings/lenient_json.hpp"
#include "tools/graph-os/server_lists/translate.hpp"

namespace graph_os::server_lists {
namespace {

/// The entry with stored secrets written out, to compare it with a client's.
config::child_entry revealed(config::child_entry entry, const config::secrets& secrets) {
  config::for_each_value(entry.target, [&](std::string_view, std::string& value) {
    value = *config::fill_placeholders(value, [&](const config::placeholder& part) {
      std::string text{part.text};
      return part.name.starts_with("secret://") ? secrets.resolve(part.name).value_or(text) : text;
    });
  });
  return entry;
}

/// Under its own name, an entry that was since narrowed or turned off is still the same one.
bool is_same_server(const config::child_entry& known, const config::child_entry& incoming) {
  bool same_name = known.name == incoming.name;
  bool narrows = incoming.enabled_tools || !incoming.disabled_tools.empty();
  return known.target == incoming.target && (same_name || known.disabled == incoming.disabled) &&
         ((same_name && !narrows) || (known.enabled_tools == incoming.enabled_tools &&
                                      known.disabled_tools == incoming.disabled_tools));
}

/// Stores `value` under `wanted` or, when that holds another value, under a numbered name.
expected<std::string> keep_secret(const std::string& wanted, std::string_view value,
                                  const config::secret_store& store) {
  for (size_t number = 1;; ++number) {
    auto name = number == 1 ? wanted : fmt::format("{}-{}", wanted, number);
    auto kept = store.update(name, [&](const std::optional<std::string>& current) {
      return current.value_or(std::string{value});
    });
    if (!kept || *kept == value)
      return kept.transform([&](const std::string&) { return name; });
  }
}

expected<void> move_credentials(translation& server, const config::secret_store& store) {
  expected<void> outcome;
  config::for_each_value(server.entry.target, [&](std::string_view key, std::string& value) {
    auto wanted = fmt::format("{}.{}", as_secret_name(server.entry.name), as_secret_name(key));
    std::string rewritten;
    const char* copied = value.data();
    for (auto part : config::literal_credentials(key, value)) {
      auto name = keep_secret(wanted, part, store);
      if (!name) {
        outcome = fail(name.error());
        return;
      }
      rewritten.append(copied, part.begin()).append(secret_reference(*name, part, value));
      copied = part.end();
      server.notes.push_back(fmt::format("a credential is now secret://{}", *name));
    }
    value = rewritten + copied;
  });
  return outcome;
}

/// Whether the server is new, and if not, why.
merge_result classify(translation& server, std::vector<config::child_entry>& known,
                      const config::secrets& secrets) {
  auto conclude = [&](merge_result result, std::string reason) {
    server.notes = {std::move(reason)};
    server.needs.clear();
    return result;
  };
  if (server.is_graph_os)
    return conclude(merge_result::skipped, "it is graph-os itself");
  if (!server.entry.problem.empty())
    return conclude(merge_result::invalid, server.entry.problem);
  auto incoming = revealed(server.entry, secrets);
  auto namesake = std::ranges::find(known, incoming.name, &config::child_entry::name);
  if (namesake != known.end())
    return is_same_server(*namesake, incoming)
               ? conclude(merge_result::merged, "the catalog has it already")
               : conclude(merge_result::conflict,
                          "the catalog's entry of this name differs and "
                          "was kept; rename one of them to have both");
  for (const auto& other : known)
    if (is_same_server(other, incoming))
      return conclude(merge_result::merged, fmt::format("it is the same as \"{}\"", other.name));
  known.push_back(std::move(incoming));
  return merge_result::added;
}

} // namespace

std::string_view to_string(merge_result value) {
  constexpr std::array<std::string_view, 5> names{"added", "merged", "conflict", "skipped",
                                                  "invalid"};
  return names[static_cast<size_t>(value)];
}

expected<std::vector<merged_server>> merge(const server_list& list, std::string& catalog_text,
                                           const config::secrets& secrets) {
  auto catalog = config::parse_catalog(catalog_text, config::default_settings({}));
  if (!catalog)
    return fail(catalog.error());
  std::vector<config::child_entry> known;
  for (const auto& entry : catalog->entries)
    known.push_back(revealed(entry, secrets));
  for (const auto& name : catalog->skipped)
    known.push_back({.name = name});

  std::vector<merged_server> report;
  std::vector<std::string> added;
  for (const auto& listed : list.servers) {
    auto server = translate(listed, list.inputs);
    auto result = classify(server, known, secrets);
    if (result == merge_result::added) {
      if (auto moved = move_credentials(server, secrets.store()); !moved)
        return fail(moved.error());
      added.push_back(entry_text(server));
    }
    report.push_back({listed.name, result, server.notes, server.needs});
  }
  if (added.empty())
    return report;
  expected<std::string> edited = catalog_text;
  if (config::parse_lenient(catalog_text)->empty())
    edited = config::append_json(catalog_text, {}, "\"mcpServers\": {\n}");
  return edited
      .and_then([&](const std::string& text) {
        return config::append_json(text, std::vector<std::string>{"mcpServers"},
                                   fmt::to_string(fmt::join(added, ",\n")));
      })
      .transform([&](std::string text) {
        catalog_text = std::move(text);
        return report;
      });
}

} // namespace graph_os::server_lists
