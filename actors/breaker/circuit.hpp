#pragma once

#include "actors/interfaces/breaker.hpp"

namespace graph_os {

/// The states of a circuit breaker.
class circuit {
public:
  explicit circuit(circuit_limits limits) : limits_{limits} {}

  verdict admit(instant now);
  void record(call_ended end, instant now);

  /// closed, open or half_open.
  std::string_view state(instant now) const;

private:
  bool closed() const { return limits_.threshold == 0 || failures_ < limits_.threshold; }

  circuit_limits limits_;
  size_t failures_ = 0;
  instant open_until_;
  bool trying_ = false;
};

} // namespace graph_os
