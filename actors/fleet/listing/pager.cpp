#include "actors/fleet/listing/pager.hpp"

#include "actors/fleet/listing/wording.hpp"

namespace graph_os::fleet {
namespace {

constexpr size_t most_pages = 10'000;
constexpr size_t most_definitions = 100'000;

} // namespace

listing_pager::listing_pager(child_listing greeting, mcp::revision revision)
    : listing_{std::move(greeting)}, revision_{revision} {
  // A child that declares nothing at all usually has tools nonetheless.
  if (!declares("tools") && (declares("prompts") || declares("resources")))
    advance();
}

bool listing_pager::declares(std::string_view capability) const {
  return wire::is_object(wire::object{listing_.capabilities}[capability]);
}

void listing_pager::advance() {
  stage_ = stage_ == stage::tools && declares("prompts") ? stage::prompts : stage::done;
  cursor_.clear();
  cursors_.clear();
}

std::optional<child_request> listing_pager::next() const {
  if (stage_ == stage::done)
    return std::nullopt;
  return child_request{.method = stage_ == stage::tools ? "tools/list" : "prompts/list",
                       .params = wire::writer{}.raw("cursor", cursor_).finish()};
}

expected<void> listing_pager::take(const mcp::outcome& page) {
  if (const auto* result = std::get_if<mcp::result>(&page))
    return add(result->object);
  // A child is of use without its prompts, and may have no tools.
  const auto* failure = std::get_if<rpc::failure>(&page);
  if (!failure || (stage_ == stage::tools && failure->code() != rpc::method_not_found))
    return fail("{}", cause_of(page));
  advance();
  return {};
}

expected<void> listing_pager::add(const wire::payload& page) {
  wire::object fields{page.text()};
  auto& definitions = stage_ == stage::tools ? listing_.tools : listing_.prompts;
  bytes_ += page.size();
  if (bytes_ > most_listing_bytes)
    return fail("its lists are larger than {} MiB", most_listing_bytes >> 20);
  for (auto definition : wire::elements(fields[stage_ == stage::tools ? "tools" : "prompts"]))
    definitions.push_back(page.part(definition));
  if (definitions.size() > most_definitions)
    return fail("a list has more than {} entries", most_definitions);

  // Only 2026-07-28 says that an empty cursor is one; older children end a list with it.
  cursor_ = fields["nextCursor"];
  if (!wire::is_string(cursor_) || (cursor_ == "\"\"" && revision_ != mcp::modern))
    advance();
  else if (!cursors_.insert(cursor_).second || cursors_.size() >= most_pages)
    return fail("its pages never end");
  return {};
}

} // namespace graph_os::fleet
