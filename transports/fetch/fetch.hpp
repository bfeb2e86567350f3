#pragma once

#include <memory>

#include "config/secrets/http_fetcher.hpp"

namespace graph_os {

/// The fetcher that uses the network: HTTPS, or HTTP on loopback.
std::shared_ptr<const config::http_fetcher> make_fetcher();

} // namespace graph_os
