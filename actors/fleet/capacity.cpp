#include "actors/fleet/capacity.hpp"

namespace graph_os::fleet {

void capacity::ask(seat_id id, bool urgent) {
  waiting_.insert(urgent ? waiting_.begin() + static_cast<ptrdiff_t>(urgent_++) : waiting_.end(),
                  id);
}

void capacity::release(seat_id id) {
  held_.erase(id);
  starting_.erase(id);
  reclaimed_.erase(id);
}

capacity::seat_id capacity::take_waiter(size_t place) {
  auto id = waiting_[place];
  waiting_.erase(waiting_.begin() + static_cast<ptrdiff_t>(place));
  urgent_ -= place < urgent_ ? 1 : 0;
  return id;
}

std::optional<capacity::decision> capacity::next(
    const std::function<instant(seat_id)>& idle_since) {
  if (waiting_.empty() || starting_.size() >= max_starts_)
    return std::nullopt;
  if (held_.size() < max_connections_) {
    auto id = take_waiter(0);
    held_.insert(id);
    starting_.insert(id);
    return decision{decision::kind::grant, id};
  }

  // Each seat that is on its way back is spoken for by one of the first waiters.
  auto unserved = reclaimed_.size();
  if (unserved >= std::min(waiting_.size(), max_starts_))
    return std::nullopt;
  std::pair longest{instant::max(), seat_id{}};
  for (auto id : held_)
    if (!reclaimed_.contains(id))
      longest = std::min(longest, {idle_since(id), id});
  if (longest.first != instant::max()) {
    reclaimed_.insert(longest.second);
    return decision{decision::kind::reclaim, longest.second};
  }
  // A first listing can wait for the children that are starting to fall idle.
  if (unserved >= urgent_ && (!starting_.empty() || unserved > 0))
    return std::nullopt;
  return decision{decision::kind::refuse, take_waiter(unserved)};
}

} // namespace graph_os::fleet
