#pragma once

#include <string>
#include <string_view>

namespace graph_os::upstream::oauth {

/// What a server says in the Bearer challenge of a 401 or 403. Any member may be empty.
struct challenge {
  std::string error;
  std::string scope;
  std::string resource_metadata;

  bool wants_more_scope() const { return error == "insufficient_scope"; }
};

/// Reads a WWW-Authenticate header, which may hold the challenges of several schemes.
challenge parse_challenge(std::string_view header);

/// The command that signs a person in to `server`, with `scope` if a shell would take it as text.
std::string login_command(std::string_view server, std::string_view scope = "");

} // namespace graph_os::upstream::oauth
