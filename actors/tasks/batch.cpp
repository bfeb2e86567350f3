#include "actors/tasks/batch.hpp"

#include <utility>

#include "actors/tasks/references.hpp"
#include "config/base/text.hpp"

namespace graph_os::tasks {
namespace {

using namespace std::chrono_literals;

/// How long a child may be busy or down before the stage fails.
constexpr duration patience = 60s;

} // namespace

call_batch::call_batch(actor_core& owner, session_actor session, const run_stage& terms,
                       std::span<const wire::payload> calls, std::span<wire::payload> results,
                       std::optional<instant>& turned_away_since)
    : owner_{owner},
      session_{std::move(session)},
      terms_{terms},
      calls_{calls},
      results_{results},
      turned_away_since_{turned_away_since} {
  for (size_t index = 0; index < calls.size(); ++index)
    if (results[index].empty())
      waiting_.push_back(index);
}

void call_batch::run(size_t width, size_t room, std::function<bool()> stop,
                     answer<std::optional<mishap>> done) {
  width_ = width;
  room_ = room;
  stop_ = std::move(stop);
  done_ = std::move(done);
  fill();
}

void call_batch::fill() {
  bool over = mishap_ || stop_();
  for (; !over && !pausing_ && in_flight_ < width_ && !waiting_.empty();
       waiting_.pop_front(), ++in_flight_) {
    auto index = waiting_.front();
    session_.send(run_stage{
        terms_.caller, terms_.task_id, terms_.tool, calls_[index], terms_.tier, terms_.fingerprint,
        terms_.consent,
        owner_.then<stage_report>([this, index](auto report) { take(index, std::move(report)); })});
  }
  if (in_flight_ == 0 && (over || waiting_.empty()))
    done_.deliver(mishap_);
}

bool call_batch::should_wait(const mcp::refusal& no) {
  using enum mcp::refusal_code;
  if (no.code == rate_limited)
    return true;
  bool passing = no.code == busy || no.code == circuit_open || no.code == unavailable ||
                 no.code == audit_unavailable;
  if (!passing || no.ran != mcp::executed::no)
    return false;
  turned_away_since_ = turned_away_since_.value_or(owner_.now());
  return owner_.now() - *turned_away_since_ < patience;
}

void call_batch::take(size_t index, expected<stage_report> report) {
  --in_flight_;
  auto fail_with = [this](std::string_view message, bool effect_unknown) {
    if (!mishap_)
      mishap_ = mishap{shortened(message, 1000), effect_unknown};
  };
  if (!report) {
    fail_with(report.error().message, true);
  } else if (const auto* result = std::get_if<mcp::result>(&report->ending)) {
    turned_away_since_.reset();
    results_[index] = result->object;
    if ((bytes_ += result->object.size()) > room_)
      fail_with("Its results are together larger than MCP_MAX_RESULT_BYTES.", false);
    if (result->is_error())
      fail_with(wire::to_string(data_of(result->object.text(), true)), false);
  } else if (const auto* no = std::get_if<mcp::refusal>(&report->ending); no && should_wait(*no)) {
    waiting_.push_front(index);
    if (!std::exchange(pausing_, true))
      pause_ =
          owner_.after(no->code == mcp::refusal_code::rate_limited ? duration{100ms} : 1s, [this] {
            pausing_ = false;
            if (terms_.tier != tier::read)
              waiting_.clear();
            fill();
          });
  } else if (no) {
    fail_with(no->explanation(), no->ran != mcp::executed::no);
  } else if (const auto* failure = std::get_if<rpc::failure>(&report->ending)) {
    fail_with(failure->message(), false);
  } else {
    fail_with("The call was cancelled.", true);
  }
  fill();
}

} // namespace graph_os::tasks
