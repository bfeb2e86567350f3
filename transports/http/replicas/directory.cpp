#include "transports/http/replicas/directory.hpp"

#include <utility>

#include "actors/runtime/spawn.hpp"

namespace graph_os::http::replicas {
namespace {

constexpr duration beat_interval = std::chrono::seconds{2};

/// After a failure the engine is left alone this long, so that a queue does not fail one by one.
constexpr duration engine_rest = std::chrono::milliseconds{250};

class directory_state : public actor_state<directory_actor> {
public:
  static constexpr std::string_view kind = "replicas";

  directory_state(actor_context context, std::shared_ptr<directory_memory> memory)
      : actor_state{std::move(context)}, memory_{std::move(memory)}, roster_{memory_->roster} {
    keep_beating();
  }

  void handle(join_replicas& ask) {
    ask.self.pinned_keys = memory_->keys.pinned();
    auto joined = with_engine([&] { return roster_.join(ask.self, system().wall_time()); });
    ask.joined.deliver(joined ? *joined : fail("GRAPH_SERVICE_ENDPOINTS: {}", failure_->message));
  }

  void handle(leave_replicas& ask) {
    ask.left.deliver(storage::attempt([this] { roster_.leave(system().wall_time()); }));
  }

  void handle(open_record& ask) { roster_.open(ask.id, std::move(ask.owner)); }

  void handle(write_record& ask) {
    roster_.keep(ask.id, std::move(ask.record));
    ask.written.deliver(flush());
  }

  void handle(delete_record& ask) {
    roster_.close(ask.id);
    ask.deleted.deliver(flush());
  }

  void handle(locate_home& ask) {
    ask.found.deliver(
        with_engine([&] { return roster_.locate(ask.wanted, system().wall_time()); }));
  }

  void handle(report_moves& ask) { memory_->moved = std::move(ask.moved); }

private:
  expected<void> flush() {
    return with_engine([this] { roster_.flush(); });
  }

  void keep_beating() {
    next_turn_ = after(std::max(next_beat_ - now(), engine_rest), [this] {
      std::ignore = flush();
      keep_beating();
    });
  }

  /// A beat that is due goes first, so that a long queue cannot make this replica look dead.
  template <class F>
  auto with_engine(F work) -> expected<decltype(work())> {
    if (failure_ && now() < resting_until_)
      return fail(*failure_);
    auto done = storage::attempt([&] {
      if (now() >= next_beat_) {
        roster_.beat(memory_->keys.pinned(), system().wall_time());
        next_beat_ = now() + beat_interval;
      }
      return work();
    });
    note(done ? std::nullopt : std::optional{done.error()});
    memory_->contacts.set(roster_.contacts());
    auto moved = roster_.take_moved();
    for (const auto& id : moved)
      memory_->moved(id);
    if (!moved.empty())
      log::warning("{} of this replica's sessions have moved, and end here", moved.size());
    return done;
  }

  void note(std::optional<error> failure) {
    if (failure && !failure_)
      log::warning("session records cannot be read or written: {}", failure->message);
    if (failure) {
      roster_.forget_silences();
      resting_until_ = now() + engine_rest;
    }
    failure_ = std::move(failure);
  }

  std::shared_ptr<directory_memory> memory_;
  roster& roster_;
  instant next_beat_;
  timer next_turn_;
  std::optional<error> failure_;
  instant resting_until_;
};

} // namespace

directory_actor start_directory(runtime& system, std::shared_ptr<directory_memory> memory) {
  return spawn<directory_state>(system, placement::own_thread, std::move(memory));
}

} // namespace graph_os::http::replicas
