#include "actors/graph/job.hpp"

#include "actors/graph/model/json_text.hpp"
#include "actors/graph/store/schema.hpp"

namespace graph_os::graph {
namespace {

mcp::refusal_code code_for(const problem& cause) {
  switch (cause.kind) {
    case fault::timeout:
      return mcp::refusal_code::timeout;
    case fault::too_large:
      return mcp::refusal_code::too_large;
    case fault::busy:
      return mcp::refusal_code::busy;
    case fault::unavailable:
      return mcp::refusal_code::unavailable;
    default:
      return cause.detail == "NoSuchNode" ? mcp::refusal_code::not_found
                                          : mcp::refusal_code::invalid_arguments;
  }
}

} // namespace

mcp::outcome run_job(const graph_request& request, const storage::engine& engine,
                     std::unique_ptr<storage::connection>& db, const limits& allowed) {
  std::string answer;
  try {
    if (!db)
      db = engine.open(graph_store(graph_name(*request.call.caller), engine.speaks()));
    transact(*db, request.mode, allowed, [&](transaction& graph) {
      budget::check_time();
      answer = request.run(graph, parse_json(request.call.written.text()));
    });
    return mcp::structured_result(answer);
  } catch (const storage::failure& cause) {
    return mcp::refusal{mcp::refusal_code::unavailable, fmt::format("{}.", cause.what())};
  } catch (const problem& cause) {
    if (cause.kind == fault::unavailable)
      db.reset();
    // A commit that fails may yet have reached the disk; all else was rolled back.
    const bool in_doubt = cause.kind == fault::unavailable && !answer.empty();
    return mcp::refusal{code_for(cause), explain(cause) + '.',
                        in_doubt ? mcp::executed::unknown : mcp::executed::no};
  }
}

} // namespace graph_os::graph
