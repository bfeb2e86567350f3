#pragma once

#include <stdexcept>
#include <string_view>

/// Each target gives any bytes to one parser, and throws when a property does not hold.
namespace graph_os::fuzz {

void envelope(std::string_view input);
void sse(std::string_view input);

/// The input is a JSON array: a schema, and then values to check against it.
void schema(std::string_view input);

/// The input is a token, a key set, or a JSON array of a header and claims to sign.
void token(std::string_view input);

void catalog(std::string_view input);

/// The input is a query, or `?` and a condition on `(a)-[r]->(b)`.
void cypher(std::string_view input);

inline void require(bool holds, const char* property) {
  if (!holds)
    throw std::logic_error{property};
}

} // namespace graph_os::fuzz
