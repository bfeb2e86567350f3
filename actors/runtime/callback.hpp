#pragma once

#include <functional>

namespace graph_os {

/// Move-only, so that it can own an `answer`.
template <class... Ts>
using callback = std::move_only_function<void(Ts...)>;

} // namespace graph_os
