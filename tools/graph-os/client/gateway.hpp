#pragma once

#include "actors/protocol/message.hpp"
#include "config/base/json.hpp"
#include "tools/graph-os/cli/command.hpp"

namespace graph_os {

inline const cli::option url_option{
    "--url", "Ask this deployed service, with the token in GRAPH_OS_TOKEN or KG_AUTH_TOKEN_REF"};

/// The governed path as a terminal command sees it: a client of 2026-07-28.
class gateway {
public:
  virtual ~gateway() = default;

  /// Calls any tool and gives its result. On a terminal, a person is shown the gate's form.
  /// Throws `cli::stop` on a JSON-RPC error.
  wire::payload call(const std::string& tool, std::string_view arguments);

  /// The text of a result and, with `all_pages`, of the pages that follow its first.
  std::string whole_text(const wire::payload& result, bool all_pages = true);

  /// What a built-in tool returns as structured content. Throws `cli::stop` when it refuses.
  json data(const std::string& tool, const json& arguments);

  /// The result of a request whose params are `members`. Throws `cli::stop` on an error.
  wire::payload request(std::string_view method, wire::writer members);

  /// Runs the unfinished tasks here until each ends or waits. Returns false for a deployed service,
  /// which runs them itself.
  virtual bool run_tasks() { return false; }

private:
  /// Sends one request and gives the response.
  virtual std::string exchange(std::string request) = 0;
};

/// The service that --url names, or else one in this process.
std::unique_ptr<gateway> open_gateway(const cli::arguments& typed);

} // namespace graph_os
