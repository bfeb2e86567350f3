#pragma once

#include <functional>
#include <vector>

#include "actors/interfaces/session.hpp"
#include "actors/protocol/lines.hpp"
#include "actors/runtime/runtime.hpp"
#include "config/base/files.hpp"

namespace graph_os::stdio {

/// The two descriptors of a local client, as lines. `send` adds the line break.
class duplex : public client_stream {
public:
  struct events {
    std::function<void(std::vector<line_reader::line>)> arrived;

    /// The client has closed either end.
    std::function<void()> ended;
  };

  virtual void start(events listener) = 0;

  /// Answers once all that was sent is written.
  virtual void flush(answer<void> written) = 0;
};

/// While the client leaves more than 64 MiB unread, nothing more is read from it.
std::shared_ptr<duplex> make_duplex(runtime& system, descriptor in, descriptor out,
                                    size_t longest_line);

} // namespace graph_os::stdio
