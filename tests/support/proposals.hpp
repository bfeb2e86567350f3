#pragma once

#include "actors/interfaces/approvals.hpp"
#include "config/base/crypto.hpp"
#include "tests/support/callers.hpp"

namespace graph_os::test {

inline proposed_call proposal(const std::string& subject, const std::string& arguments = "{}") {
  return {.caller = caller_named(subject),
          .holder = "session",
          .tool = "fs__write",
          .server = "fs",
          .own_name = "write",
          .fingerprint = "f1",
          .arguments = wire::payload{arguments},
          .digest = sha256_hex(subject + arguments)};
}

} // namespace graph_os::test
