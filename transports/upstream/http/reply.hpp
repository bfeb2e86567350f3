#pragma once

#include "actors/interfaces/link.hpp"
#include "transports/upstream/http/sse.hpp"

/// How an HTTP request to a child ended, and what that means.
namespace graph_os::upstream::http {

enum class content : uint8_t { other, json, events };

/// Reads a Content-Type header.
content content_of(std::string_view header);

struct reply {
  /// 0 when no response came.
  int status = 0;
  content type = content::other;

  /// Of a response that is no event stream. Of an error, only the start.
  std::string body;
  bool too_large = false;
  sse_position position;

  /// Why there is no response, or only part of one.
  std::string failure;

  /// False when the request certainly did not reach the child's handler.
  bool sent = false;

  std::string session_id;
  std::string retry_after;

  /// With a 401 or 403: what a person can do about it.
  std::string advice;

  /// The 401 is our own: no token was to be had, and `advice` says why.
  bool lacks_token = false;

  bool ok() const { return status / 100 == 2; }
  bool streamed() const { return ok() && type == content::events; }

  /// Whether the status is one with which a server of another era or transport turns a POST away.
  bool turned_away() const { return status == 400 || status == 404 || status == 405; }

  /// Whether it says that the session, which the request named, is not known.
  bool lost_session() const;

  /// The code of the JSON-RPC error in the body of a request that was turned away.
  std::optional<int> rpc_error() const;

  /// Whether that error is one that only a server of 2026-07-28 gives.
  bool is_modern_error() const;

  /// Why `request` gets no response from this reply.
  request_failed explain(request_id request) const;
};

/// Whether `text`, which has not been checked, is the response to `request`.
bool responds_to(std::string_view text, request_id request);

} // namespace graph_os::upstream::http
