#pragma once

#include "config/base/access.hpp"

namespace graph_os::test {

inline caller_ptr caller_named(std::string subject, scope_set scopes = {scope::write}) {
  return std::make_shared<const caller>(
      caller{.who = {"https://issuer.test", std::move(subject)}, .scopes = scopes});
}

} // namespace graph_os::test
