#pragma once

#include "actors/catalog/snapshot.hpp"

namespace graph_os::cataloguing {

/// Makes each stock from the one before, reading again only what has changed.
class stocker {
public:
  /// Up to `threads` listings are read at once.
  stocker(tool_policy policy, storage::engine_ptr engine, std::function<void(audit_record)> audit,
          size_t threads);

  /// Blocks. Returns `earlier` itself when nothing has changed.
  std::shared_ptr<const stock> restock(const std::shared_ptr<const stock>& earlier,
                                       const fleet_state& fleet);

  const tool_policy& policy() const { return policy_; }

private:
  bool is_current(const shelf& made, const fleet_member& member);
  shelf_ptr make(const fleet_member& member, name_sets avoided);
  void settle_names(std::vector<shelf_ptr>& shelves);

  tool_policy policy_;
  pin_store pins_;
  std::function<void(audit_record)> audit_;
  size_t threads_;
};

} // namespace graph_os::cataloguing
