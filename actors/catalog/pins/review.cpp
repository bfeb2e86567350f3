#include "actors/catalog/pins/review.hpp"

#include <utility>

#include "actors/catalog/pins/difference.hpp"

namespace graph_os {

std::string_view state_of(const pin& one) {
  if (!one.pending())
    return "pinned";
  return one.fingerprint.empty() ? "new" : "changed";
}

std::string pins_to_json(const std::vector<pin>& pins) {
  std::vector<std::string> objects;
  for (const auto& one : pins) {
    std::vector<std::string> changes;
    for (const auto& [path, before, after] : differences(one.definition, one.seen_definition))
      changes.push_back(
          wire::writer{}.text("path", path).raw("before", before).raw("after", after).finish());
    objects.push_back(wire::writer{}
                          .text("server", one.server)
                          .text("tool", one.tool)
                          .text("state", state_of(one))
                          .text("fingerprint", one.fingerprint)
                          .text("seen_fingerprint", one.seen_fingerprint)
                          .flag("tier_held", one.tier_held)
                          .raw("changes", wire::array_of(changes))
                          .finish());
  }
  return wire::array_of(objects);
}

expected<void> accept_audited(pin_store& store, const pin& seen, const audit_actor& audit,
                              const caller_ptr& who, std::string_view channel) {
  auto record = [&](std::string_view event) {
    auto line = std::make_shared<const audit_record>(
        audit_record{.event = event,
                     .caller = who,
                     .channel = channel,
                     .tool = seen.tool,
                     .server = seen.server,
                     .detail = describe_change(seen.fingerprint, seen.seen_fingerprint)});
    return wait_for<void>(
        [&](answer<void> done) { audit.send(append_record{line, true, std::move(done)}); });
  };
  // The record comes first, so that no acceptance is without one.
  if (auto recorded = record("pin_accepted"); !recorded)
    return recorded;
  auto accepted = store.accept(seen);
  if (!accepted)
    std::ignore = record("pin_acceptance_failed");
  return accepted;
}

} // namespace graph_os
