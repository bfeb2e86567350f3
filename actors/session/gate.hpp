#pragma once

#include <unordered_map>

#include "actors/session/call.hpp"

namespace graph_os::serving {

/// Lets a write through only with a person's consent.
step<verdict> pass_gate(call& current);

/// The forms that have gone out as `input_required` and may come back once. Losing them is safe:
/// the person is asked again.
class open_forms {
public:
  explicit open_forms(actor_core& owner) : owner_{owner} {}

  /// Past 1,000 open forms, a principal's oldest lapses.
  void add(uint64_t ticket, const proposed_call& proposal);

  /// Whether this form was shown for exactly this call and is still open. It is then closed.
  bool redeem(uint64_t ticket, const proposed_call& proposal);

private:
  struct form {
    std::string digest;
    timer lapse;
  };

  void close(const std::string& principal_key, uint64_t ticket);

  actor_core& owner_;
  std::unordered_map<std::string, std::map<uint64_t, form>> forms_;
};

} // namespace graph_os::serving
