#pragma once

#include "actors/interfaces/catalog.hpp"

namespace graph_os::http {

/// An OpenAPI 3.1 document with one operation for each tool.
std::string openapi_document(std::string_view base_url, std::span<const tool_record* const> tools);

} // namespace graph_os::http
