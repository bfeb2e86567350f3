#pragma once

#include <string_view>

namespace graph_os::http {

/// Whether a Content-Type header says JSON.
bool is_json(std::string_view content_type);

/// Whether an Accept header admits `type`, such as "text/event-stream". No header admits all.
bool accepts(std::string_view accept, std::string_view type);

/// The token of an Authorization header; empty for any other scheme.
std::string_view bearer_token(std::string_view authorization);

} // namespace graph_os::http
