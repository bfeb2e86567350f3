#include "actors/fleet/listing/cache.hpp"

#include "config/base/files.hpp"

namespace graph_os::fleet {
namespace {

constexpr int64_t cache_version = 1;
constexpr std::chrono::days cache_lifetime{30};

std::string joined(const std::vector<wire::payload>& definitions) {
  std::vector<std::string_view> texts;
  texts.reserve(definitions.size());
  for (const auto& definition : definitions)
    texts.push_back(definition.text());
  return wire::array_of(texts);
}

std::vector<wire::payload> parts_of(const wire::payload& whole, std::string_view array) {
  std::vector<wire::payload> parts;
  for (auto element : wire::elements(array))
    parts.push_back(whole.part(element));
  return parts;
}

} // namespace

child_view listing_cache::load(const std::string& key) const {
  auto text = read_file(folder_ / (key + ".json"), 2 * most_listing_bytes);
  if (!text || wire::check(*text, wire::duplicate_keys::allow))
    return {};
  wire::payload whole{std::move(*text)};
  wire::object fields{whole.text()};
  auto revision = mcp::parse_revision(wire::to_string(fields["revision"]));
  if (wire::to_integer(fields["version"]) != cache_version || !revision)
    return {};
  child_listing listing{.server_info = std::string{fields["serverInfo"]},
                        .capabilities = std::string{fields["capabilities"]},
                        .instructions = wire::to_string(fields["instructions"]),
                        .tools = parts_of(whole, fields["tools"]),
                        .prompts = parts_of(whole, fields["prompts"])};
  return {std::make_shared<const child_listing>(std::move(listing)), revision, key};
}

expected<void> listing_cache::store(const child_view& view) const {
  const auto& listing = *view.listing;
  auto text = wire::writer{}
                  .number("version", cache_version)
                  .text("revision", to_string(view.revision.value_or(mcp::newest_legacy)))
                  .raw("serverInfo", listing.server_info)
                  .raw("capabilities", listing.capabilities)
                  .text("instructions", listing.instructions)
                  .raw("tools", joined(listing.tools))
                  .raw("prompts", joined(listing.prompts))
                  .finish();
  return make_private_folder(folder_.parent_path())
      .and_then([&] { return make_private_folder(folder_); })
      .and_then([&] { return write_file(folder_ / (view.key + ".json"), text); });
}

void listing_cache::prune(const std::set<std::string>& keys) const {
  auto oldest_kept = std::filesystem::file_time_type::clock::now() - cache_lifetime;
  std::error_code ignored;
  for (const auto& file : std::filesystem::directory_iterator{folder_, ignored})
    if (!keys.contains(file.path().stem()) && file.last_write_time(ignored) < oldest_kept)
      std::filesystem::remove(file, ignored);
}

} // namespace graph_os::fleet
