#include "transports/stdio/duplex.hpp"

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/strand.hpp>
#include <asio/write.hpp>
#include <mutex>
#include <utility>

#include "config/base/log.hpp"

namespace graph_os::stdio {
namespace {

constexpr size_t pause_above = 64 << 20;
constexpr size_t give_up_above = 1 << 30;
constexpr size_t kept_capacity = 1 << 20;

class asio_duplex final : public duplex, public std::enable_shared_from_this<asio_duplex> {
public:
  asio_duplex(runtime& system, descriptor in, descriptor out, size_t longest_line)
      : strand_{asio::make_strand(system.loop())},
        in_{strand_, in.release()},
        out_{strand_, out.release()},
        lines_{longest_line} {}

  void start(events listener) override {
    listener_ = std::move(listener);
    asio::post(strand_, [self = shared_from_this()] { self->read(); });
  }

  void send(std::string message) override {
    std::lock_guard lock{mutex_};
    if (broken_)
      return;
    (waiting_ += message) += '\n';
    if (waiting_.size() > give_up_above) {
      log::error("the client has stopped reading");
      broken_ = true;
      asio::post(strand_, [self = shared_from_this()] { self->out_.close(); });
    }
    start_writing();
  }

  void flush(answer<void> written) override {
    std::lock_guard lock{mutex_};
    flushed_ = std::move(written);
    start_writing();
  }

private:
  using strand = asio::strand<asio::io_context::executor_type>;

  void read() {
    in_.async_read_some(asio::buffer(buffer_),
                        [self = shared_from_this()](std::error_code failed, size_t size) {
                          self->take({self->buffer_.data(), size}, static_cast<bool>(failed));
                        });
  }

  void take(std::string_view bytes, bool at_end) {
    std::vector<line_reader::line> complete;
    // The last line may have no line break.
    lines_.feed(at_end ? "\n" : bytes,
                [&](line_reader::line one) { complete.push_back(std::move(one)); });
    if (!complete.empty())
      listener_.arrived(std::move(complete));
    if (at_end)
      return listener_.ended();
    std::unique_lock lock{mutex_};
    paused_ = waiting_.size() > pause_above;
    lock.unlock();
    if (!paused_)
      read();
  }

  /// Needs the lock. The write is posted, so that all replies of one run of the actors share it.
  void start_writing() {
    if (!std::exchange(writing_, true))
      asio::post(strand_, [self = shared_from_this()] { self->write(); });
  }

  void write() {
    going_out_.clear();
    if (going_out_.capacity() > kept_capacity)
      going_out_.shrink_to_fit();
    std::unique_lock lock{mutex_};
    going_out_.swap(waiting_);
    writing_ = !going_out_.empty() && !broken_;
    bool more = writing_;
    auto flushed = more ? answer<void>{} : std::move(flushed_);
    lock.unlock();
    if (std::exchange(paused_, false))
      read();
    if (!more)
      return flushed.deliver({});
    asio::async_write(out_, asio::buffer(going_out_),
                      [self = shared_from_this()](std::error_code failed, size_t) {
                        if (failed)
                          self->give_up();
                        self->write();
                      });
  }

  void give_up() {
    {
      std::lock_guard lock{mutex_};
      broken_ = true;
    }
    listener_.ended();
  }

  strand strand_;
  asio::posix::basic_stream_descriptor<strand> in_;
  asio::posix::basic_stream_descriptor<strand> out_;
  events listener_;
  std::array<char, 65536> buffer_;
  line_reader lines_;
  std::string going_out_;
  bool paused_ = false;

  std::mutex mutex_;
  std::string waiting_;
  answer<void> flushed_;
  bool writing_ = false;
  bool broken_ = false;
};

} // namespace

std::shared_ptr<duplex> make_duplex(runtime& system, descriptor in, descriptor out,
                                    size_t longest_line) {
  return std::make_shared<asio_duplex>(system, std::move(in), std::move(out), longest_line);
}

} // namespace graph_os::stdio
