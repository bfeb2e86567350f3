#include "actors/audit/courier.hpp"

#include "config/base/log.hpp"

namespace graph_os::audit {
namespace {

constexpr auto batch_pause = std::chrono::milliseconds{100};
constexpr auto retry_pause = std::chrono::seconds{1};
constexpr auto longest_wait = std::chrono::seconds{5};

/// About a tenth of a second of shipping.
constexpr size_t most_awaited_bytes = 8 << 20;

} // namespace

courier::courier(actor_core& owner, const writer& journal, std::shared_ptr<shipper> rounds,
                 shipping_gauges& gauges)
    : owner_{owner}, journal_{journal}, shipper_{std::move(rounds)}, gauges_{gauges} {
  start_round();
}

void courier::grew(size_t bytes) {
  written_ += bytes;
  if (gauges_.behind_since.load() == instant::max())
    gauges_.behind_since = owner_.now();
  if (!running_ && !resting_)
    start_round();
}

void courier::await(answer<void> shipped) {
  waiter_ = std::move(shipped);
  awaited_ = {journal_.end(), written_};
  patience_ = owner_.after(longest_wait, [this] {
    note_outcome(fail("it took nothing for {} s", longest_wait.count()));
    answer_waiter(false);
  });
  if (!running_)
    start_round();
}

bool courier::is_far_behind() const {
  return written_ - shipped_ > most_awaited_bytes;
}

void courier::start_round() {
  running_ = true;
  rest_ = {};
  resting_ = false;
  auto aim = waiter_ ? awaited_ : goal{journal_.end(), written_};
  auto began = owner_.now();
  owner_.off_loop<shipment>(
      [rounds = shipper_, end = aim.end, began] { return rounds->ship(end, began); },
      [this, aim, began](const expected<shipment>& done) { end_round(aim, began, done); });
}

void courier::end_round(const goal& aim, instant began, const expected<shipment>& done) {
  note_outcome(done);
  unfinished_ = !done || done->bytes_left > 0;
  bool arrived = done && done->own_bytes_left == 0;
  if (arrived)
    shipped_ = std::max(shipped_, aim.written);
  if (!unfinished_)
    gauges_.behind_since = written_ > shipped_ ? began : instant::max();
  else
    gauges_.behind_since = std::min(gauges_.behind_since.load(), began);

  if (!done || (arrived && aim.end == awaited_.end))
    answer_waiter(done && done->reached);
  running_ = false;
  if (done && (waiter_ || unfinished_))
    start_round();
  else
    rest(done ? duration{batch_pause} : retry_pause);
}

void courier::note_outcome(const expected<shipment>& done) {
  if (gauges_.failing.exchange(!done) != done.has_value())
    return;
  if (done)
    log::warning("audit records reach the shared engine again");
  else
    log::error("audit records do not reach the shared engine, so writes are refused: {}",
               done.error().message);
}

// The cause is for the log alone, since it may name a host.
void courier::answer_waiter(bool shipped) {
  patience_ = {};
  if (shipped)
    waiter_.deliver({});
  else
    waiter_.deliver(fail("the record did not reach the shared engine"));
}

void courier::rest(duration pause) {
  resting_ = true;
  rest_ = owner_.after(pause, [this] {
    resting_ = false;
    if (unfinished_ || written_ > shipped_)
      start_round();
  });
}

} // namespace graph_os::audit
