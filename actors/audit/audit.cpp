#include "actors/audit/audit.hpp"

#include <utility>

#include "actors/audit/courier.hpp"
#include "actors/audit/journal/fields.hpp"
#include "actors/audit/journal/files.hpp"
#include "actors/audit/journal/writer.hpp"
#include "actors/audit/shipping/retention.hpp"
#include "actors/runtime/spawn.hpp"

namespace graph_os {
namespace {

using namespace std::chrono_literals;

/// Masking and hashing more than this would hold up the loop.
constexpr size_t most_argument_bytes_on_loop = 32 << 10;

/// The official client kills us 4 s after it has closed our input.
constexpr duration last_shipping = 2s;

struct audit_options {
  std::filesystem::path folder;
  std::string key;

  /// Zero keeps everything.
  std::chrono::days retention;
  storage::engine_ptr engine;
  std::shared_ptr<audit::meter> meter = std::make_shared<audit::meter>();

  /// Null unless the engine is shared.
  std::shared_ptr<audit::shipper> shipper;
};

class audit_state : public actor_state<audit_actor> {
public:
  static constexpr std::string_view kind = "audit";

  audit_state(actor_context context, audit_options options, audit_failing failing)
      : actor_state{std::move(context)},
        options_{std::move(options)},
        failing_{std::move(failing)},
        journal_{options_.folder, options_.key} {
    if (options_.shipper)
      courier_.emplace(*this, journal_, options_.shipper, options_.meter->shipping);
    if (options_.retention.count() > 0)
      apply_retention();
  }

  ~audit_state() {
    add_counted();
    std::ignore = journal_.flush(system().wall_time());
  }

  void handle(append_record& ask) {
    options_.meter->count(*ask.record);
    if (ask.record->arguments.size() > most_argument_bytes_on_loop)
      return append_large(std::move(ask));
    fields_.clear();
    audit::append_fields(fields_, *ask.record);
    add(fields_, ask.sync, std::move(ask.written));
  }

  void handle(count_rate_limited& ask) {
    options_.meter->count(*ask.record);
    if (counted_.empty())
      next_count_ = after(1s, [this] { count_second(); });
    auto& [fields, count] = counted_[ask.record->caller ? ask.record->caller->who.key : ""];
    if (count++ > 0)
      return;
    auto first = *ask.record;
    first.arguments = {};
    audit::append_fields(fields, first);
  }

  void handle(flush_audit& ask) {
    if (large_in_progress_ > 0)
      return flushes_.push_back(std::move(ask));
    leave_backlog_behind();
    add_counted();
    await_sync_.push_back(std::move(ask.flushed));
    schedule_flush();
  }

private:
  using waiters = std::vector<answer<void>>;

  static void tell(waiters& waiting, const expected<void>& outcome) {
    for (auto& one : waiting)
      one.deliver(outcome);
    waiting.clear();
  }

  void add(std::string_view fields, bool sync, answer<void> written) {
    if (sync)
      leave_backlog_behind();
    unflushed_bytes_ += fields.size();
    if (journal_.add(fields, system().wall_time()))
      (sync ? await_sync_ : await_write_).push_back(std::move(written));
    else
      written.deliver(fail("the audit log cannot be written"));
    schedule_flush();
  }

  /// A chain is shipped in order, so that it verifies at any moment. A record that has to be in the
  /// shared engine now therefore starts a new chain, and the old one follows in its own time.
  void leave_backlog_behind() {
    if (!courier_ || !courier_->is_far_behind() || !await_sync_.empty() ||
        !journal_.flush(system().wall_time()))
      return;
    system().run_blocking([job = journal_.take_sync_job()] { std::ignore = job.run(); });
    journal_ = audit::writer{options_.folder, options_.key};
    courier_->chain_began();
  }

  void append_large(append_record ask) {
    ++large_in_progress_;
    auto describe = [record = ask.record] {
      std::string fields;
      audit::append_fields(fields, *record);
      return expected<std::string>{std::move(fields)};
    };
    off_loop<std::string>(describe, [this, ask = std::move(ask)](auto fields) mutable {
      if (fields)
        add(*fields, ask.sync, std::move(ask.written));
      if (--large_in_progress_ == 0)
        for (auto& waiting : std::exchange(flushes_, {}))
          handle(waiting);
    });
  }

  void count_second() {
    add_counted();
    schedule_flush();
  }

  void add_counted() {
    for (const auto& [key, one] : std::exchange(counted_, {}))
      journal_.add(fmt::format(R"({},"count":{})", one.first, one.second), system().wall_time());
  }

  void schedule_flush() {
    if (!std::exchange(flush_scheduled_, true))
      later([this] { flush(); });
  }

  void flush() {
    flush_scheduled_ = false;
    auto written = noted(journal_.flush(system().wall_time()));
    tell(await_write_, written);
    if (!written) {
      tell(await_sync_, written);
      retry_ = after(1s, [this] { schedule_flush(); });
      return;
    }
    if (sync_parts_ == 0 && (!await_sync_.empty() || journal_.has_rotated()))
      sync();
    // One more, since records that the actor makes itself are not in the sum.
    if (courier_)
      courier_->grew(std::exchange(unflushed_bytes_, 0) + 1);
  }

  /// One sync at a time; those who come meanwhile share the next. The disk and the shared engine
  /// work side by side.
  void sync() {
    syncing_ = std::exchange(await_sync_, {});
    sync_outcome_ = {};
    bool ships = courier_ && !syncing_.empty();
    sync_parts_ = ships ? 2 : 1;
    off_loop<void>([job = journal_.take_sync_job()] { return job.run(); },
                   [this](auto synced) { end_sync_part(synced ? synced : noted(synced)); });
    if (ships)
      courier_->await(
          then<void>([this](const expected<void>& shipped) { end_sync_part(shipped); }));
  }

  void end_sync_part(const expected<void>& outcome) {
    if (!outcome)
      sync_outcome_ = outcome;
    if (--sync_parts_ > 0)
      return;
    tell(syncing_, sync_outcome_);
    if (!await_sync_.empty())
      schedule_flush();
  }

  /// Publishes whether the log works, and words a failure for those who wait.
  expected<void> noted(const expected<void>& outcome) {
    if (failing_->load() == outcome.has_value()) {
      failing_->store(!outcome);
      if (outcome)
        log::warning("the audit log is written again");
      else
        log::error("the audit log cannot be written, so calls are refused: {}",
                   outcome.error().message);
    }
    if (outcome)
      return {};
    return fail("the audit log cannot be written: {}", outcome.error().message);
  }

  void apply_retention() {
    next_retention_ = after(1h, [this] { apply_retention(); });
    auto cutoff = system().wall_time() - options_.retention;
    off_loop<audit::expired_records>(
        [folder = audit::folder_log{options_.folder}, engine = options_.engine, cutoff] {
          return audit::find_expired(folder, engine, cutoff);
        },
        [this, cutoff](expected<audit::expired_records> expired) {
          if (!expired)
            log::warning("retention cannot read the audit log: {}", expired.error().message);
          else if (expired->file_count() > 0)
            remove_files(std::move(*expired), cutoff);
        });
  }

  /// The record comes first: it is what tells `verify` that these files may be missing.
  void remove_files(audit::expired_records expired, timestamp cutoff) {
    auto fields = fmt::format(R"(,"event":"retention","count":{},"before":"{}")",
                              expired.file_count(), to_rfc3339(cutoff));
    auto remove = [folder = audit::folder_log{options_.folder}, engine = options_.engine,
                   expired = std::move(expired)] {
      if (auto removed = audit::delete_expired(folder, engine, expired); !removed)
        log::warning("retention cannot delete audit files: {}", removed.error().message);
    };
    add(fields, true, then<void>([this, remove](const expected<void>& recorded) {
          if (recorded)
            system().run_blocking(remove);
        }));
  }

  audit_options options_;
  audit_failing failing_;
  audit::writer journal_;
  std::optional<audit::courier> courier_;
  size_t unflushed_bytes_ = 0;

  /// Kept for its capacity.
  std::string fields_;
  waiters await_write_;
  waiters await_sync_;
  bool flush_scheduled_ = false;

  /// Who waits for the sync under way, how many of its parts have yet to end, and how it stands.
  waiters syncing_;
  size_t sync_parts_ = 0;
  expected<void> sync_outcome_;

  size_t large_in_progress_ = 0;
  std::vector<flush_audit> flushes_;

  /// By principal, this second's first `rate_limited` refusal and their number.
  std::map<std::string, std::pair<std::string, size_t>> counted_;
  timer next_count_;
  timer next_retention_;
  timer retry_;
};

/// Answers in time also when the engine is silent.
void ship_rest(runtime& system, std::shared_ptr<audit::shipper> shipper, answer<void> done) {
  auto end = [ended = std::make_shared<std::atomic<bool>>(),
              done = std::make_shared<answer<void>>(std::move(done))](bool whole) {
    if (ended->exchange(true))
      return;
    if (!whole)
      log::warning(
          "not all audit records may have reached the shared engine; the next process in "
          "this state folder ships them, and so does `graph-os audit ship`");
    done->deliver({});
  };
  auto deadline = system.now() + last_shipping;
  system.wake_at(deadline, [end] { end(false); });
  system.run_blocking([shipper = std::move(shipper), deadline, end] {
    auto left = shipper->ship_all(deadline);
    end(left && *left == 0);
  });
}

} // namespace

expected<audit_log> start_audit(runtime& system, const config::settings& values,
                                const config::secrets& secrets, storage::engine_ptr engine) {
  if (values.audit_key_ref.empty() && values.deployment_profile == config::profile::enterprise)
    return fail("the enterprise profile requires AUDIT_KEY_REF, which keys the audit log's chain");
  auto key = audit::resolve_key(values.audit_key_ref, secrets);
  if (!key)
    return fail("AUDIT_KEY_REF: {}", key.error().message);
  // More would overflow the clock, and keeps everything just the same.
  constexpr size_t most_days = 36'500;
  audit_options options{audit::folder_of(values), std::move(*key),
                        std::chrono::days{std::min(values.audit_retention_days, most_days)},
                        engine};
  if (audit::is_shared(*engine))
    options.shipper = std::make_shared<audit::shipper>(options.folder, engine);
  // Nothing is known to work before the first record, so the folder is tried now.
  auto usable = make_private_folder(options.folder);
  auto failing = std::make_shared<std::atomic<bool>>(!usable);
  audit_log started{spawn<audit_state>(system, placement::loop, options, failing), failing,
                    options.meter};
  started.open = [folder = options.folder, engine, actor = started.actor] {
    // If this fails, the records of the last moments are all that the reader lacks.
    if (audit::is_shared(*engine))
      std::ignore =
          wait_for<void>([&](answer<void> done) { actor.send(flush_audit{std::move(done)}); });
    return audit::open_log(folder, engine);
  };
  if (options.shipper)
    started.ship_rest = [&system, shipper = options.shipper](answer<void> done) {
      ship_rest(system, shipper, std::move(done));
    };
  return started;
}

} // namespace graph_os
