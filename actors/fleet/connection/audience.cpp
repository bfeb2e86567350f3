#include "actors/fleet/connection/audience.hpp"

#include <algorithm>

namespace graph_os::fleet {
namespace {

// A child need not answer a cancelled request, so there is no telling when it has stopped.
constexpr std::chrono::seconds abandoned_call_lingers{30};

} // namespace

void audience::abandoned(const child_request& call, instant now) {
  if (!shared_)
    return;
  std::erase_if(lingering_, [now](const auto& one) { return one.second <= now; });
  lingering_[call.owner.caller->who.key] = now + abandoned_call_lingers;
}

const child_request* audience::pick(std::span<const child_request* const> in_flight,
                                    instant now) const {
  if (in_flight.empty())
    return nullptr;
  const auto& [caller, session] = in_flight.back()->owner;
  for (const auto* other : in_flight.first(in_flight.size() - 1))
    if (session.empty() || other->owner.session != session ||
        other->owner.caller->who != caller->who)
      return nullptr;
  for (const auto& [principal, until] : lingering_)
    if (now < until && principal != caller->who.key)
      return nullptr;
  return in_flight.back();
}

} // namespace graph_os::fleet
