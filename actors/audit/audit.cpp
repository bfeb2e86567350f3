#include "actors/audit/audit.hpp"

#include "actors/audit/journal/fields.hpp"
#include "actors/audit/journal/files.hpp"
#include "actors/audit/journal/writer.hpp"
#include "actors/runtime/spawn.hpp"

namespace graph_os {
namespace {

using namespace std::chrono_literals;

/// Masking and hashing more than this would hold up the loop.
constexpr size_t most_argument_bytes_on_loop = 32 << 10;

struct audit_options {
  std::filesystem::path folder;
  std::string key;

  /// Zero keeps everything.
  std::chrono::days retention;
};

class audit_state : public actor_state<audit_actor> {
public:
  static constexpr std::string_view kind = "audit";

  audit_state(actor_context context, audit_options options, audit_failing failing)
      : actor_state{std::move(context)},
        options_{std::move(options)},
        failing_{std::move(failing)},
        journal_{options_.folder, options_.key} {
    if (options_.retention.count() > 0)
      apply_retention();
  }

  ~audit_state() {
    add_counted();
    std::ignore = journal_.flush(system().wall_time());
  }

  void handle(append_record& ask) {
    if (ask.record->arguments.size() > most_argument_bytes_on_loop)
      return append_large(std::move(ask));
    fields_.clear();
    audit::append_fields(fields_, *ask.record);
    add(fields_, ask.sync, std::move(ask.written));
  }

  void handle(count_rate_limited& ask) {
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
    if (journal_.add(fields, system().wall_time()))
      (sync ? await_sync_ : await_write_).push_back(std::move(written));
    else
      written.deliver(fail("the audit log cannot be written"));
    schedule_flush();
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
    } else if (!syncing_ && (!await_sync_.empty() || journal_.has_rotated())) {
      sync();
    }
  }

  /// One sync at a time; those who come meanwhile share the next.
  void sync() {
    syncing_ = true;
    off_loop<void>([job = journal_.take_sync_job()] { return job.run(); },
                   [this, waiting = std::exchange(await_sync_, {})](auto synced) mutable {
                     syncing_ = false;
                     tell(waiting, synced ? synced : noted(synced));
                     if (!await_sync_.empty())
                       schedule_flush();
                   });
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
    using names = std::vector<std::string>;
    off_loop<names>([folder = options_.folder,
                     cutoff] { return expected<names>{audit::expired_files(folder, cutoff)}; },
                    [this, cutoff](expected<names> expired) {
                      if (expired && !expired->empty())
                        remove_files(std::move(*expired), cutoff);
                    });
  }

  /// The record comes first: it is what tells `verify` that these files may be missing.
  void remove_files(std::vector<std::string> names, timestamp cutoff) {
    auto fields = fmt::format(R"(,"event":"retention","count":{},"before":"{}")", names.size(),
                              to_rfc3339(cutoff));
    add(fields, true, then<void>([this, names = std::move(names)](expected<void> recorded) {
          if (!recorded)
            return;
          system().run_blocking([folder = options_.folder, names] {
            for (const auto& name : names)
              std::filesystem::remove(folder / name);
          });
        }));
  }

  audit_options options_;
  audit_failing failing_;
  audit::writer journal_;

  /// Kept for its capacity.
  std::string fields_;
  waiters await_write_;
  waiters await_sync_;
  bool flush_scheduled_ = false;
  bool syncing_ = false;

  size_t large_in_progress_ = 0;
  std::vector<flush_audit> flushes_;

  /// By principal, this second's first `rate_limited` refusal and their number.
  std::map<std::string, std::pair<std::string, size_t>> counted_;
  timer next_count_;
  timer next_retention_;
  timer retry_;
};

} // namespace

expected<audit_log> start_audit(runtime& system, const config::settings& values,
                                const config::secrets& secrets) {
  if (values.audit_key_ref.empty() && values.deployment_profile == config::profile::enterprise)
    return fail("the enterprise profile requires AUDIT_KEY_REF, which keys the audit log's chain");
  auto key = audit::resolve_key(values.audit_key_ref, secrets);
  if (!key)
    return fail("AUDIT_KEY_REF: {}", key.error().message);
  // More would overflow the clock, and keeps everything just the same.
  constexpr size_t most_days = 36'500;
  audit_options options{audit::folder_of(values), std::move(*key),
                        std::chrono::days{std::min(values.audit_retention_days, most_days)}};
  // Nothing is known to work before the first record, so the folder is tried now.
  auto usable = make_private_folder(options.folder);
  auto failing = std::make_shared<std::atomic<bool>>(!usable);
  return audit_log{spawn<audit_state>(system, placement::loop, options, failing), failing};
}

} // namespace graph_os
