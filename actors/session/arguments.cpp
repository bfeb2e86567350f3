#include "actors/session/arguments.hpp"

#include "actors/protocol/density.hpp"
#include "actors/schema/schema.hpp"
#include "actors/session/session.hpp"

namespace graph_os::serving {
namespace {

/// The values of a shorter text take no more than the rest of the call.
constexpr size_t uncounted_arguments = 256;

struct checked_arguments {
  verdict refusal;
  json parsed;
};

verdict make_room(allowance::share& room, std::string_view text, size_t largest) {
  auto bytes = wire::density_of(text).tree_bytes;
  if (bytes > largest)
    return mcp::refusal{
        mcp::refusal_code::too_large,
        fmt::format("The arguments hold so many values that reading them would take more than {} "
                    "MiB. Send them in several calls.",
                    largest >> 20)};
  if (!room.resize(bytes))
    return mcp::refusal{mcp::refusal_code::busy,
                        "Too many calls with large arguments are in progress. Repeat this call "
                        "when some have ended."};
  return std::nullopt;
}

checked_arguments check_arguments(const tool_record& tool, std::string_view text) {
  auto parsed = wire::to_json(text);
  if (auto problem = parsed ? tool.input_schema->check(*parsed) : parsed.error().message)
    return {mcp::refusal{
        mcp::refusal_code::invalid_arguments,
        fmt::format("Mend the arguments of {} and repeat this call.\n{}", tool.name, *problem)}};
  if (!tool.builtin)
    return {};
  // The tool that it names reads those for itself.
  if (tool.builtin->forwards_up_to)
    parsed->erase("arguments");
  return {std::nullopt, std::move(*parsed)};
}

} // namespace

step<verdict> validate(call& current) {
  auto& services = current.owner.services();
  auto& room = current.values_room;
  if (!room && current.arguments.size() > uncounted_arguments)
    room = std::make_shared<allowance::share>(
        services.argument_values.share_for(current.who().who.key));
  // The snapshot keeps the tool alive.
  auto check = [snapshot = current.catalog, tool = current.tool, text = current.arguments, room,
                largest = room_for_values(*services.settings) / 2] {
    if (auto no = room ? make_room(*room, text.text(), largest) : std::nullopt)
      return checked_arguments{std::move(no)};
    return check_arguments(*tool, text.text());
  };
  auto checked =
      co_await compute<checked_arguments>(current.owner, current.arguments.size(), check);
  if (room && checked.parsed.is_null())
    room->resize(0);
  current.parsed_arguments = std::move(checked.parsed);
  co_return std::move(checked.refusal);
}

} // namespace graph_os::serving
