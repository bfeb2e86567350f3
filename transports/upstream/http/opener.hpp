#pragma once

#include "actors/interfaces/link.hpp"
#include "actors/runtime/runtime.hpp"

namespace graph_os::upstream::http {

/// Opens links to the children that have a `url`. Sets nothing up until the first is opened.
opener make_opener(runtime& owner, const config::settings& values, config::secrets_ptr secrets);

} // namespace graph_os::upstream::http
