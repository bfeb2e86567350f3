#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "actors/runtime/callback.hpp"
#include "config/base/text.hpp"
#include "config/base/time.hpp"

namespace graph_os::http {

/// Why a request has come without its body.
enum class body_fault : uint8_t { none, too_large, no_room };

inline constexpr std::string_view json_type = "application/json";

/// One request and the way to answer it. Dropped unanswered, it answers 500 or ends its stream.
///
/// One thread at a time may read the request and add headers; any thread may answer.
class exchange {
public:
  virtual ~exchange() = default;

  virtual std::string_view method() const = 0;
  virtual std::string_view path() const = 0;

  /// A parameter of the query, decoded; empty when there is none.
  virtual std::string parameter(std::string_view name) const = 0;

  /// Empty when there is none. The values of a repeated header are joined by commas.
  virtual std::string_view header(std::string_view name) const = 0;

  /// The headers whose names start with `prefix`, in any case.
  virtual std::vector<std::pair<std::string, std::string>> headers(
      std::string_view prefix) const = 0;

  virtual body_fault fault() const = 0;

  /// The body, with spare capacity for the JSON parser.
  virtual std::string take_body() = 0;

  /// Says that the client has shown a valid token of `principal`'s, so its connection makes way for
  /// no other. False when that one holds its share of the connections or of the requests in
  /// progress. For the connection's own turn: within `handle` or `resume`.
  virtual bool vouch(const std::string& principal) = 0;

  /// Goes on with this request on the event loop.
  virtual void resume(callback<> action) = 0;

  /// For the response, before anything is sent.
  virtual void add_header(std::string name, std::string value) = 0;

  /// Sends the whole response. If events have been sent, `body` is the last one instead, unless it
  /// is empty. `type` is a literal.
  virtual void respond(int status, std::string body = {}, std::string_view type = json_type) = 0;

  /// Sends one line of text as a server-sent event, which makes the response an event stream.
  /// Empty `data` only starts the stream. `name` is a literal.
  virtual void send_event(std::string data, std::string_view name = "message") = 0;

  /// From now on, sends a comment after each silence, which also makes the response a stream.
  virtual void keep_alive() = 0;

  /// Calls `lost` if the response ends in any way but `respond`, as when the client leaves.
  virtual void on_lost(callback<> lost) = 0;

  /// Makes this a stream that has no end of its own: it ends at `time`, or when the server drains.
  virtual void stand_until(instant time) = 0;
};

using exchange_ptr = std::shared_ptr<exchange>;

} // namespace graph_os::http
