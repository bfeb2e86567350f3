#include "actors/fleet/server/watches.hpp"

#include <algorithm>

namespace graph_os::fleet {

uint64_t watch_table::add(std::string uri, connection_owner owner,
                          std::weak_ptr<child_observer> observer) {
  auto id = ++last_id_;
  watches_[id] = {id, std::move(uri), std::move(owner), std::move(observer)};
  return id;
}

const watch_table::watch* watch_table::find(uint64_t id) const {
  auto found = watches_.find(id);
  return found == watches_.end() ? nullptr : &found->second;
}

void watch_table::attach(uint64_t id, connection_id connection) {
  auto found = watches_.find(id);
  if (found == watches_.end())
    return;
  auto& one = found->second;
  auto [first, last] = attached_.equal_range({one.connection, one.uri});
  if (auto old = std::find_if(first, last, [id](const auto& at) { return at.second == id; });
      old != last)
    attached_.erase(old);
  one.connection = connection;
  if (connection != 0)
    attached_.emplace(place{connection, one.uri}, id);
}

void watch_table::remove(uint64_t id) {
  attach(id, 0);
  watches_.erase(id);
}

std::vector<uint64_t> watch_table::select(const std::function<bool(const watch&)>& test) const {
  std::vector<uint64_t> ids;
  for (const auto& [id, one] : watches_)
    if (test(one))
      ids.push_back(id);
  return ids;
}

bool watch_table::watched(connection_id connection) const {
  auto first = attached_.lower_bound({connection, ""});
  return first != attached_.end() && first->first.first == connection;
}

bool watch_table::watched(connection_id connection, const std::string& uri) const {
  return attached_.contains({connection, uri});
}

std::vector<std::shared_ptr<child_observer>> watch_table::observers(connection_id connection,
                                                                    const std::string& uri) const {
  constexpr size_t most_prefixes = 128;
  std::vector<std::shared_ptr<child_observer>> found;
  size_t tried = 0;
  for (auto end = uri.size(); end > 0 && tried < most_prefixes; --end) {
    if (end < uri.size() && uri[end] != '/' && uri[end - 1] != '/')
      continue;
    ++tried;
    for (auto [at, last] = attached_.equal_range({connection, uri.substr(0, end)}); at != last;
         ++at)
      if (auto observer = watches_.at(at->second).observer.lock())
        found.push_back(std::move(observer));
  }
  return found;
}

} // namespace graph_os::fleet
