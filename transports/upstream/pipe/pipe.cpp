#include "transports/upstream/pipe/pipe.hpp"

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/steady_timer.hpp>
#include <csignal>
#include <mutex>
#include <utility>

#include "actors/protocol/lines.hpp"
#include "transports/upstream/pipe/family.hpp"
#include "transports/upstream/pipe/process.hpp"
#include "transports/upstream/pipe/reaper.hpp"
#include "transports/upstream/pipe/write_queue.hpp"

namespace graph_os::upstream {
namespace {

using namespace std::chrono_literals;
using stream = asio::posix::stream_descriptor;

constexpr size_t most_unread_bytes = 64 << 20;
constexpr size_t most_batches_ahead = 16;
constexpr size_t pipe_bytes = 64 << 10;
constexpr size_t longest_stderr_line = 16 << 10;
constexpr size_t stderr_lines_a_read = 20;

// Holds a flood on stderr to 500 reads a second.
constexpr auto rest_between_stderr_reads = 2ms;

// The end of stdout and the exit come in either order, or one never comes.
constexpr auto wait_for_other_end = 200ms;

/// A child, its pipes and its end. A lock, not a strand, so that the actor writes in its own turn.
class piped_child : public std::enable_shared_from_this<piped_child> {
public:
  piped_child(asio::io_context& loop, process started, size_t max_message_bytes)
      : pid_{started.pid},
        family_{started.pid},
        exit_{loop, started.exit.release()},
        input_{loop, started.input.release()},
        output_{loop, started.output.release()},
        errors_{loop, started.errors.release()},
        stderr_rest_{loop},
        deadline_{loop},
        messages_{max_message_bytes} {}

  piped_child(const piped_child&) = delete;

  std::mutex mutex;

  // The members below need `mutex`.

  void await_exit() {
    exit_.async_wait(stream::wait_read, locked([this] { exited(); }));
  }

  void start(listener events) {
    listener_ = std::move(events);
    read_output();
    await_stderr();
    if (exited_)
      break_down(cause_);
  }

  void send(outgoing message) {
    if (!listener_ || unread_.add(std::move(message.text), message.request) || message.request == 0)
      return;
    events_.emplace_back(request_failed{
        .request = message.request, .cause = "it is not reading its stdin", .may_have_run = false});
    deliver();
  }

  void flush() {
    if (unread_.empty() || awaiting_input_ || !input_.is_open())
      return;
    auto progress = unread_.write_to(input_.native_handle());
    if (progress == write_queue::progress::broken)
      return break_down("it closed its stdin");
    awaiting_input_ = progress == write_queue::progress::blocked;
    if (awaiting_input_)
      input_.async_wait(stream::wait_write, locked([this] {
                          awaiting_input_ = false;
                          flush();
                        }));
  }

  void abandon(request_id request) { unread_.withdraw(request); }

  void taken() {
    --batches_ahead_;
    read_output();
  }

  void pause(bool paused) {
    paused_ = paused;
    read_output();
  }

  void close(answer<void> ended) {
    if (over_)
      return ended.deliver({});
    if (ended)
      ended_ = std::move(ended);
    if (std::exchange(closing_, true))
      return;
    listener_ = nullptr;
    unread_.clear();
    if (!exited_)
      family_.gather();
    input_.close();
    // What it still says is read and dropped, so that it does not block on its way out.
    read_output();
    closed_at_ = std::chrono::steady_clock::now();
    escalate();
  }

private:
  /// A handler that runs `action` under the lock, unless its wait was called off.
  template <class F>
  std::function<void(std::error_code)> locked(F action) {
    return [self = shared_from_this(), action](std::error_code cancelled) {
      std::lock_guard lock{self->mutex};
      if (!cancelled && !self->over_)
        action();
    };
  }

  void deliver() {
    if (listener_ && !events_.empty()) {
      ++batches_ahead_;
      listener_(std::move(events_));
    }
    events_.clear();
  }

  // What a child that has exited has left in its pipe is bounded, and may be an answer.
  void read_output() {
    bool held_back = (paused_ || batches_ahead_ >= most_batches_ahead) && listener_ && !exited_;
    if (reading_ || output_ended_ || held_back || over_)
      return;
    reading_ = true;
    output_.async_read_some(asio::buffer(buffer_),
                            [self = shared_from_this()](std::error_code failure, size_t size) {
                              std::lock_guard lock{self->mutex};
                              self->take_output(failure ? 0 : size);
                            });
  }

  void take_output(size_t size) {
    reading_ = false;
    output_ended_ = size == 0;
    if (listener_)
      messages_.feed(output_ended_ ? "\n" : std::string_view{buffer_.data(), size},
                     [this](line_reader::line line) { take_message(std::move(line)); });
    deliver();
    if (output_ended_)
      break_down("it closed its stdout");
    read_output();
  }

  void take_message(line_reader::line line) {
    if (line.too_long())
      events_.emplace_back(
          oversized{static_cast<request_id>(wire::to_integer(line.id()).value_or(0))});
    else
      events_.emplace_back(received{std::move(line.text)});
  }

  void await_stderr() {
    errors_.async_wait(stream::wait_read, locked([this] {
                         if (!read_stderr())
                           return;
                         deliver();
                         stderr_rest_.expires_after(rest_between_stderr_reads);
                         stderr_rest_.async_wait(locked([this] { await_stderr(); }));
                       }));
  }

  /// Returns whether more may come. Of a flood, only the last lines are looked at.
  bool read_stderr() {
    std::array<char, pipe_bytes> buffer;
    auto size = ::read(errors_.native_handle(), buffer.data(), buffer.size());
    if (size <= 0)
      return size < 0 && errno == EAGAIN;
    std::string_view text{buffer.data(), static_cast<size_t>(size)};
    auto cut = text.size();
    for (size_t lines = 0; lines <= stderr_lines_a_read && cut != text.npos; ++lines)
      cut = text.substr(0, cut).rfind('\n');
    if (cut != text.npos) {
      stderr_lines_ = line_reader{longest_stderr_line};
      text.remove_prefix(cut + 1);
    }
    take_stderr(text);
    return true;
  }

  // Cutting a line here could cut a secret, which would then escape the mask.
  void take_stderr(std::string_view text) {
    stderr_lines_.feed(text, [this](line_reader::line line) {
      events_.emplace_back(
          stderr_line{line.too_long() ? "(a line of more than 16 KiB)" : std::move(line.text)});
    });
  }

  void exited() {
    exited_ = true;
    cause_ = collect(pid_);
    if (closing_)
      return escalate();
    terminated_ = true;
    family_.signal(SIGTERM);
    read_output();
    break_down(cause_);
  }

  void break_down(std::string_view cause) {
    if (!listener_)
      return;
    if (exited_ && output_ended_)
      return report_closed();
    if (cause_.empty())
      cause_ = cause;
    if (std::exchange(breaking_down_, true))
      return;
    deadline_.expires_after(wait_for_other_end);
    deadline_.async_wait(locked([this] { report_closed(); }));
  }

  void report_closed() {
    if (!listener_)
      return;
    read_stderr();
    take_stderr("\n");
    for (auto request : unread_.clear())
      events_.emplace_back(
          request_failed{.request = request, .cause = cause_, .may_have_run = false});
    events_.emplace_back(closed{cause_});
    deliver();
    close({});
  }

  void escalate() {
    auto waited = std::chrono::steady_clock::now() - closed_at_;
    bool overdue = waited >= 2 * time_to_end;
    bool terminate = (exited_ || waited >= time_to_end) && !std::exchange(terminated_, true);
    if (!exited_ && (terminate || overdue))
      family_.gather();
    bool any_left = family_.signal(overdue ? SIGKILL : terminate ? SIGTERM : 0);
    // What is left after SIGKILL is a zombie that its parent has not collected, or stuck in I/O.
    if (exited_ && (!any_left || overdue))
      return finish();
    if (waited >= 5 * time_to_end / 2)
      return ended_.deliver({});
    deadline_.expires_after(look_again);
    deadline_.async_wait(locked([this] { escalate(); }));
  }

  void finish() {
    over_ = true;
    withdraw_from_reaper(pid_);
    for (auto* one : {&exit_, &output_, &errors_})
      one->close();
    ended_.deliver({});
  }

  pid_t pid_;
  family family_;
  stream exit_;
  stream input_;
  stream output_;
  stream errors_;
  asio::steady_timer stderr_rest_;
  asio::steady_timer deadline_;

  /// Null before the start and after the close.
  listener listener_;
  std::vector<event> events_;
  size_t batches_ahead_ = 0;
  bool paused_ = false;

  write_queue unread_{most_unread_bytes};
  bool awaiting_input_ = false;

  line_reader messages_;
  line_reader stderr_lines_{longest_stderr_line};
  bool reading_ = false;
  bool output_ended_ = false;

  std::string cause_;
  bool breaking_down_ = false;
  bool exited_ = false;
  bool closing_ = false;
  bool terminated_ = false;
  bool over_ = false;
  instant closed_at_;
  answer<void> ended_;

  /// Left uninitialised, so that only the pages that are used take memory.
  std::array<char, pipe_bytes> buffer_;
};

/// The actor's hold on a child, which outlives it until it has ended.
class pipe_link final : public link {
public:
  explicit pipe_link(std::shared_ptr<piped_child> child) : child_{std::move(child)} {
    with_lock(&piped_child::await_exit);
  }

  ~pipe_link() override { with_lock(&piped_child::close, answer<void>{}); }

  void start(listener events) override { with_lock(&piped_child::start, std::move(events)); }
  void send(outgoing message) override { with_lock(&piped_child::send, std::move(message)); }
  void flush() override { with_lock(&piped_child::flush); }
  void abandon(request_id request) override { with_lock(&piped_child::abandon, request); }
  void taken() override { with_lock(&piped_child::taken); }
  void pause(bool paused) override { with_lock(&piped_child::pause, paused); }
  void close(answer<void> ended) override { with_lock(&piped_child::close, std::move(ended)); }

private:
  template <class Member, class... Ts>
  void with_lock(Member member, Ts&&... values) {
    std::lock_guard lock{child_->mutex};
    (*child_.*member)(std::forward<Ts>(values)...);
  }

  std::shared_ptr<piped_child> child_;
};

} // namespace

opener pipe_opener(runtime& system) {
  std::signal(SIGPIPE, SIG_IGN);
  return [&loop = system.loop()](const link_target& target) {
    return start_process(target.launch).transform([&](process started) -> std::unique_ptr<link> {
      return std::make_unique<pipe_link>(
          std::make_shared<piped_child>(loop, std::move(started), target.max_message_bytes));
    });
  };
}

} // namespace graph_os::upstream
