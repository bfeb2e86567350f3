#pragma once

#include <string>
#include <vector>

#include "actors/runtime/actor.hpp"
#include "config/base/time.hpp"

namespace graph_os {

/// Names a span, in lower-case hex. Both are empty when there is none.
struct span_context {
  std::string trace_id;
  std::string span_id;
};

/// One call, as a tracing system sees it. It holds no arguments, results or secrets.
struct span {
  span_context own;
  std::string parent_id;
  std::string trace_state;

  /// The HTTP request's context, where the message brought another.
  span_context link;

  std::string name;
  timestamp start;
  timestamp end;
  bool failed = false;

  /// The names are literals. An empty value is left out.
  std::vector<std::pair<std::string_view, std::string>> attributes;
};

struct export_span {
  std::unique_ptr<span> ended;
};

/// Sends what waits, with no further tries, and answers once nothing does.
struct flush_spans {
  answer<void> flushed;
};

/// Sends spans to a collector in batches, and drops them when it cannot keep up.
using spans_actor = actor<export_span, flush_spans>;

} // namespace graph_os
