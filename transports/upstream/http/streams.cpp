#include <algorithm>
#include <utility>

#include "config/base/text.hpp"
#include "transports/upstream/http/channel.hpp"
#include "transports/upstream/http/header_lines.hpp"

namespace graph_os::upstream::http {
namespace {

using namespace std::chrono_literals;

constexpr int most_resume_failures = 2;

/// How long a stream may stay open after its response before we close it.
constexpr auto linger_time = 1s;

/// The wait that the child asked for, doubled for each try that brought nothing.
duration reconnection_wait(const sse_position& position, int failures) {
  duration asked = std::clamp<duration>(position.retry.value_or(1s), 10ms, 10min);
  return std::max(asked, std::min<duration>(asked * (1 << std::min(failures, 12)), 30s));
}

bool may_pass(int status) {
  return status == 0 || status == 401 || status == 408 || status == 409 || status == 429 ||
         (status >= 500 && status != 501);
}

} // namespace

void channel::stream::advance(const reply& part) {
  if (!part.position.last_event_id.empty())
    position.last_event_id = part.position.last_event_id;
  if (part.position.retry)
    position.retry = part.position.retry;
}

exchange::plan channel::plan_get(const sse_position& from) const {
  exchange::plan get{.method = verb::get, .headers = session_headers()};
  if (auto line = header_line("Last-Event-ID", from.last_event_id);
      line && !from.last_event_id.empty())
    get.headers.push_back(std::move(*line));
  return get;
}

void channel::take_event(request_id request, sse_event& item) {
  if (item.type != "message")
    return;
  bool answers = responds_to(item.data.text, request);
  emit(received{std::move(item.data.text), request});
  if (!answers || std::exchange(calls_.at(request).answered, true))
    return;
  // Nearly every stream ends with its response, in the bytes that are already here.
  child_->http.defer([this, self = shared_from_this(), request] {
    if (calls_.contains(request))
      after(linger_time, [this, request] { abandon(request); });
  });
}

void channel::take_shared_event(sse_event& item) {
  if (item.type != "message")
    return;
  if (item.data.too_long())
    emit(oversized{static_cast<request_id>(wire::to_integer(item.data.id()).value_or(0))});
  else
    emit(received{std::move(item.data.text)});
}

bool channel::resume_later(request_id request, stream& call, const reply& part) {
  call.advance(part);
  if (!call.resumable || call.position.last_event_id.empty() || !part.streamed())
    return false;
  call.failures = 0;
  after(reconnection_wait(call.position, 0), [this, request] { resume(request); });
  return true;
}

void channel::resume(request_id request) {
  auto found = calls_.find(request);
  if (found == calls_.end())
    return;
  auto get = plan_get(found->second.position);
  get.on_event = [this, request](sse_event& item, const reply&) { take_event(request, item); };
  get.on_end = [this, request](reply& part) {
    if (part.streamed())
      return end_call(request, part);
    auto& call = calls_.at(request);
    if (may_pass(part.status) && ++call.failures < most_resume_failures)
      return after(reconnection_wait(call.position, 0), [this, request] { resume(request); });
    calls_.erase(request);
    // Whatever the status of the GET says, the request itself had been accepted.
    emit(request_failed{request, "the child's answer broke off and could not be taken up again"});
  };
  found->second.current = begin(std::move(get));
}

void channel::listen() {
  auto get = plan_get(listening_.position);
  get.shared_stream = true;
  get.on_event = [this](sse_event& item, const reply&) { take_shared_event(item); };
  get.on_end = [this, opened = runtime_.now()](reply& part) {
    end_listening(part, runtime_.now() - opened);
  };
  listening_.current = begin(std::move(get));
}

void channel::end_listening(const reply& part, duration lasted) {
  auto& position = listening_.position;
  // Before a first success, a 404 is how many servers say that they have no such stream.
  if (has_listened_ && !session_header_.empty() && part.lost_session())
    return emit(request_failed{0, "the child has ended the session", part.status, false, true});
  if (!part.streamed() && !may_pass(part.status)) {
    if (position.last_event_id.empty())
      return;
    position.last_event_id.clear();
  }
  has_listened_ |= part.streamed();
  listening_.advance(part);
  bool useful = part.streamed() && (part.position.retry || lasted > 1s);
  listening_.failures = useful ? 0 : listening_.failures + 1;
  after(reconnection_wait(position, listening_.failures), [this] { listen(); });
}

void channel::open_sse(std::optional<request_failed> otherwise) {
  transport_ = config::child_transport::sse;
  holding_ = true;
  auto get = plan_get({});
  get.shared_stream = true;
  get.on_event = [this](sse_event& item, const reply&) {
    if (has_listened_)
      take_shared_event(item);
    else if (item.type == "endpoint")
      take_endpoint(item.data.text);
    else if (item.type == "message")
      end_sse({.cause = "the child's event stream does not begin with its endpoint"});
  };
  get.on_end = [this, otherwise = std::move(otherwise)](reply& part) {
    if (part.streamed())
      end_sse({.cause = "the child has ended its event stream"});
    else
      end_sse(otherwise && (part.turned_away() || part.ok()) ? *otherwise : part.explain(0));
  };
  listening_.current = begin(std::move(get));
}

void channel::take_endpoint(const std::string& reference) {
  auto place = locate_beside(child_->place, std::string{trim(reference)});
  if (!place)
    return end_sse({.cause = "the endpoint that the child names " + place.error().message});
  child_->place = std::move(*place);
  has_listened_ = true;
  release();
}

void channel::end_sse(request_failed cause) {
  listening_.current->cancel();
  for (auto& [request, call] : std::exchange(calls_, {}))
    call.current->cancel();
  for (const auto& message : std::exchange(held_, {}))
    if (message.request != 0)
      emit(request_failed{message.request, cause.cause, cause.http_status, false});
  emit(closed{std::move(cause.cause)});
  closed_ = true;
}

} // namespace graph_os::upstream::http
