#pragma once

#include "actors/audit/journal/writer.hpp"
#include "actors/audit/meter.hpp"
#include "actors/audit/shipping/shipper.hpp"
#include "actors/runtime/actor_state.hpp"

namespace graph_os::audit {

/// The part of the audit actor that decides when to ship. One round runs at a time, off the loop:
/// at once for someone who waits, and otherwise ten times a second while there is something new.
class courier {
public:
  /// Starts with what earlier processes have left.
  courier(actor_core& owner, const writer& journal, std::shared_ptr<shipper> rounds,
          shipping_gauges& gauges);

  /// The journal has written about this much more.
  void grew(size_t bytes);

  /// Answers once all that the journal has written is in the archive, or fails within seconds.
  /// For one waiter at a time.
  void await(answer<void> shipped);

  /// Whether a waiter would wait long. It need not, in a chain of its own.
  bool is_far_behind() const;
  void chain_began() { shipped_ = written_; }

private:
  /// An end of the journal, and `written_` as it was then.
  struct goal {
    journal_end end;
    size_t written = 0;
  };

  void start_round();
  void end_round(const goal& aim, instant began, const expected<shipment>& done);
  void note_outcome(const expected<shipment>& done);
  void answer_waiter(bool shipped);
  void rest(duration pause);

  actor_core& owner_;
  const writer& journal_;
  std::shared_ptr<shipper> shipper_;
  shipping_gauges& gauges_;

  size_t written_ = 0;
  size_t shipped_ = 0;

  /// Whether the last round left work, beside what was written since.
  bool unfinished_ = false;
  bool running_ = false;
  bool resting_ = false;
  timer rest_;

  answer<void> waiter_;
  goal awaited_;
  timer patience_;
};

} // namespace graph_os::audit
