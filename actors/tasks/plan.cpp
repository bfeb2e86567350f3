#include "actors/tasks/plan.hpp"

#include <algorithm>

#include "actors/protocol/display.hpp"
#include "actors/protocol/pointer.hpp"
#include "actors/schema/schema.hpp"
#include "actors/tasks/references.hpp"
#include "config/base/text.hpp"

namespace graph_os::tasks {
namespace {

/// Following a reference reads all of the value that it points into.
constexpr size_t most_scanned_bytes = size_t{1} << 30;

expected<std::string> part_of(std::string_view value, const reference& wanted) {
  if (value == unknown_value || wanted.pointer.empty())
    return std::string{value};
  auto part = wire::resolve_pointer(value, wanted.pointer);
  if (!part)
    return fail("in {}: {}", wanted.stage.empty() ? "an item" : "the result of " + wanted.stage,
                part.error().message);
  return std::string{*part};
}

expected<void> find_sources(stage& one, std::span<const stage> earlier) {
  bool has_item = false;
  auto note = [&](const reference& wanted) -> expected<std::string> {
    auto found = std::find_if(earlier.begin(), earlier.end(),
                              [&](const stage& other) { return other.name == wanted.stage; });
    if (wanted.stage.empty() && !has_item)
      return fail(R"("$item" belongs in the arguments of a stage that has for_each)");
    if (!wanted.stage.empty() && found == earlier.end())
      return fail("it refers to \"{}\", which is not an earlier stage",
                  shortened(wanted.stage, 64));
    if (size_t index = found - earlier.begin();
        found != earlier.end() && std::count(one.sources.begin(), one.sources.end(), index) == 0)
      one.sources.push_back(index);
    return std::string{unknown_value};
  };
  return substitute(one.for_each.text(), note).and_then([&](const auto&) {
    has_item = !one.for_each.empty();
    return substitute(one.arguments.text(), note).transform([](const auto&) {});
  });
}

/// Turns each unknown value into what the validator lets pass.
void open_unknowns(json& value, uint8_t& count) {
  if (value.is_object() && value.size() == 1 && value.contains("$unknown"))
    value = json::binary({count++});
  else if (value.is_structured())
    for (auto& inner : value)
      open_unknowns(inner, count);
}

expected<const tool_record*> check_stage(const stage& one, const catalog_snapshot& catalog,
                                         const caller& who) {
  const auto* tool = catalog.find_tool(who, one.tool);
  if (!tool)
    return fail("there is no tool {}; use find_tools to search", shortened(one.tool, 200));
  if (tool->builtin && (tool->builtin->preview || tool->builtin->forwards_up_to))
    return fail("a task cannot call {}", one.tool);
  auto calls = calls_of(one, nullptr);
  if (!calls)
    return fail(calls.error());
  for (size_t item = 0; item < calls->size(); ++item) {
    auto arguments = wire::to_json((*calls)[item].text());
    if (!arguments)
      return fail(arguments.error());
    uint8_t unknowns = 0;
    open_unknowns(*arguments, unknowns);
    if (auto problem = tool->input_schema->check(*arguments))
      return fail("mend the arguments of {}{}\n{}", one.tool,
                  calls->size() > 1 ? fmt::format(" for item {}", item) : "", *problem);
  }
  return tool;
}

std::string describe(const stage& one, size_t number, tier of_tool) {
  // Escapes make a text at most six times as long, so this is room for all of it.
  constexpr size_t whole = 8 * most_shown_bytes;
  size_t budget = of_tool == tier::write && !needs_own_approval(one, of_tool) ? whole : 2000;
  auto text = fmt::format("\n\n{}. {}: {} ({} tier){}", number, printable(one.name), one.tool,
                          to_string(of_tool),
                          needs_own_approval(one, of_tool) ? ", asks again before it runs" : "");
  if (!one.reason.empty())
    text += fmt::format("\nReason: {}", printable(wire::quote(one.reason)));
  if (wire::is_array(one.for_each.text()))
    text += fmt::format("\nRuns {} times", wire::elements(one.for_each.text()).size());
  if (!one.for_each.empty())
    text +=
        "\n" + show_arguments(wire::writer{}.raw("for_each", one.for_each.text()).finish(), budget);
  return text + "\n" + show_arguments(one.arguments.text(), budget);
}

std::unexpected<error> in_stage(const stage& one, const error& cause) {
  return fail("Stage \"{}\": {}", one.name, cause.message);
}

} // namespace

expected<plan> read_plan(const wire::payload& arguments) {
  wire::object fields{arguments.text()};
  plan whole{wire::to_string(fields["title"])};
  for (auto text : wire::elements(fields["stages"])) {
    wire::object given{text};
    stage one{wire::to_string(given["name"]),
              wire::to_string(given["tool"]),
              wire::to_string(given["reason"]),
              given["arguments"].empty() ? wire::payload{"{}"} : arguments.part(given["arguments"]),
              arguments.part(given["for_each"]),
              given["checkpoint"] == "true"};
    if (std::any_of(whole.stages.begin(), whole.stages.end(),
                    [&](const stage& other) { return other.name == one.name; }))
      return in_stage(one, {"two stages have this name"});
    if (auto found = find_sources(one, whole.stages); !found)
      return in_stage(one, found.error());
    whole.stages.push_back(std::move(one));
  }
  return whole;
}

expected<call_preview> preview_plan(const plan& whole, const catalog_snapshot& catalog,
                                    const caller& who) {
  call_preview preview{fmt::format("Task {}, in {} stages:", printable(wire::quote(whole.title)),
                                   whole.stages.size())};
  for (size_t number = 0; const auto& one : whole.stages) {
    auto tool = check_stage(one, catalog, who);
    if (!tool)
      return in_stage(one, tool.error());
    preview.shown += describe(one, ++number, (*tool)->tier);
    preview.binding += fmt::format("{} {};", (*tool)->fingerprint, to_string((*tool)->tier));
  }
  return preview;
}

expected<std::vector<wire::payload>> calls_of(const stage& one, const outputs* earlier) {
  // Each reference to a result is worked out once, however many items there are.
  std::map<std::tuple<std::string, std::string, bool>, expected<std::string>> known;
  std::string_view item;
  size_t scanned = 0;
  auto too_costly = [&scanned](size_t more) { return (scanned += more) > most_scanned_bytes; };
  auto resolve = [&](const reference& wanted) -> expected<std::string> {
    if (too_costly(wanted.stage.empty() ? item.size() : 0))
      return fail("its references take too much work; use fewer, or smaller values");
    if (wanted.stage.empty())
      return part_of(item, wanted);
    if (!earlier)
      return std::string{unknown_value};
    auto [entry, fresh] = known.try_emplace({wanted.stage, wanted.pointer, wanted.text});
    if (fresh) {
      auto output = earlier->at(wanted.stage).text();
      scanned += output.size();
      entry->second = part_of(data_of(output, wanted.text), wanted);
    }
    return entry->second;
  };
  auto list = one.for_each.empty() ? std::string{"[0]"} : substitute(one.for_each.text(), resolve);
  if (!list)
    return fail(list.error());
  if (!earlier && *list == unknown_value)
    list = fmt::format("[{}]", unknown_value);
  auto items = wire::elements(*list);
  if (!wire::is_array(*list) || items.size() > most_items)
    return fail("for_each must be an array of at most {} items", most_items);
  std::vector<wire::payload> calls;
  size_t bytes = 0;
  for (auto next : items) {
    item = next;
    auto arguments = substitute(one.arguments.text(), resolve);
    if (!arguments)
      return fail(arguments.error());
    // A result may repeat a key, or nest deeper than a request may.
    if (auto fault = wire::check(*arguments, wire::duplicate_keys::refuse);
        fault || !wire::is_object(*arguments))
      return fail("the arguments must be an object{}", fault ? ", but " + fault->message : "");
    if ((bytes += std::max(arguments->size(), one.arguments.size())) > most_stage_bytes)
      return fail("its calls would hold more than {} bytes of arguments", most_stage_bytes);
    calls.emplace_back(std::move(*arguments));
  }
  return calls;
}

} // namespace graph_os::tasks
