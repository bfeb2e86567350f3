#pragma once

#include "actors/interfaces/approvals.hpp"
#include "actors/storage/lazy_store.hpp"

namespace graph_os::approvals {

/// How long `remember` lasts at most.
inline constexpr duration remembered_lifetime = std::chrono::hours{8};

/// How many calls may wait for a person, and how large their arguments may be together.
struct limits {
  int64_t calls_per_principal = 1'000;
  int64_t calls = 20'000;
  int64_t bytes_per_principal = 128 << 20;
  int64_t bytes = 512 << 20;
};

struct decision {
  bool approve = false;
  bool remember = false;

  /// The subject of whoever decided.
  std::string by;
};

/// The rules of consent, over a store that processes share. Blocks, and throws `storage::failure`.
class ledger {
public:
  static storage::store schema();

  explicit ledger(storage::engine_ptr engine, limits most = {});

  /// Of several that race for one approval, in any processes, one gets it.
  consent take(const proposed_call& call, timestamp now);

  expected<std::string> request(const proposed_call& call, timestamp now);

  /// The call was confirmed in its own form, so nothing that it had waiting may run it again.
  void spend(const proposed_call& call, bool remember, timestamp now);

  /// The pending calls that `reviewer` may decide, newest first; with an `id`, that one alone.
  std::vector<pending_approval> pending(const caller& reviewer, std::string_view id, timestamp now);

  /// Returns false unless `id` is pending and, if a `digest` is given, stands for that call.
  bool decide(std::string_view id, const decision& made, timestamp now,
              std::string_view digest = {});

  /// Takes back a decision that has not been used yet.
  void reopen(std::string_view id);

private:
  void forget_lapsed(timestamp now);
  expected<void> check_room(const principal& owner, int64_t bytes);

  storage::lazy_store db_;
  limits most_;
};

} // namespace graph_os::approvals
