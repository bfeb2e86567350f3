#pragma once

#include "actors/fleet/server/pools.hpp"
#include "actors/interfaces/fleet.hpp"

namespace graph_os::fleet {

/// Who watches which of an entry's resources, and on which connection.
class watch_table {
public:
  struct watch {
    /// Also the number of the call that subscribes.
    uint64_t id = 0;
    std::string uri;
    connection_owner owner;
    std::weak_ptr<child_observer> observer;

    /// 0 until its request is sent, and again once that connection is gone.
    connection_id connection = 0;
  };

  size_t size() const { return watches_.size(); }

  /// Returns its id, which is no caller's call number.
  uint64_t add(std::string uri, connection_owner owner, std::weak_ptr<child_observer> observer);

  /// Null when there is none.
  const watch* find(uint64_t id) const;

  void attach(uint64_t id, connection_id connection);
  void remove(uint64_t id);

  /// The ids of the watches that pass `test`.
  std::vector<uint64_t> select(const std::function<bool(const watch&)>& test) const;

  bool watched(connection_id connection) const;
  bool watched(connection_id connection, const std::string& uri) const;

  /// Those who watch `uri`, or a folder of it, on this connection.
  std::vector<std::shared_ptr<child_observer>> observers(connection_id connection,
                                                         const std::string& uri) const;

private:
  using place = std::pair<connection_id, std::string>;

  std::map<uint64_t, watch> watches_;
  std::multimap<place, uint64_t> attached_;
  uint64_t last_id_ = uint64_t{1} << 63;
};

} // namespace graph_os::fleet
