#pragma once

#include <unordered_map>
#include <utility>

#include "config/base/access.hpp"

namespace graph_os::http {

/// Why a new session is refused.
enum class table_full : uint8_t { no, for_principal, for_everyone };

/// Sessions by their ids. To anyone but its owner, a session is not there.
template <class Session>
class session_table {
public:
  explicit session_table(size_t most) : most_{most} {}

  /// A principal may not hold more than are left for the others, so no one can take them all.
  table_full is_full(const principal& who) const {
    if (rows_.size() >= most_)
      return table_full::for_everyone;
    auto held = held_.find(who.key);
    return held != held_.end() && held->second >= most_ - rows_.size() ? table_full::for_principal
                                                                       : table_full::no;
  }

  Session& add(std::string id, const principal& owner, Session session) {
    ++held_[owner.key];
    return rows_.emplace(std::move(id), row{owner.key, std::move(session)}).first->second.session;
  }

  Session* find(std::string_view id, const principal& who) {
    auto found = rows_.find(id);
    return found != rows_.end() && found->second.owner == who.key ? &found->second.session
                                                                  : nullptr;
  }

  /// For the table's owner, who needs no permission.
  Session* find(std::string_view id) {
    auto found = rows_.find(id);
    return found == rows_.end() ? nullptr : &found->second.session;
  }

  std::optional<Session> take(std::string_view id) {
    auto found = rows_.find(id);
    if (found == rows_.end())
      return std::nullopt;
    auto taken = std::move(rows_.extract(found).mapped());
    if (--held_[taken.owner] == 0)
      held_.erase(taken.owner);
    return std::move(taken.session);
  }

  std::vector<Session> take_all() {
    std::vector<Session> all;
    for (auto& [id, one] : std::exchange(rows_, {}))
      all.push_back(std::move(one.session));
    held_.clear();
    return all;
  }

private:
  struct row {
    std::string owner;
    Session session;
  };

  struct text_hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  size_t most_;
  std::unordered_map<std::string, row, text_hash, std::equal_to<>> rows_;
  std::unordered_map<std::string, size_t> held_;
};

} // namespace graph_os::http
