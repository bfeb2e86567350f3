#pragma once

#include "actors/interfaces/breaker.hpp"
#include "actors/runtime/runtime.hpp"

namespace graph_os {

breaker_actor start_breaker(runtime& system, circuit_limits limits);

} // namespace graph_os
