#include "transports/upstream/http/client.hpp"

#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <utility>

#include "config/base/log.hpp"
#include "transports/fetch/easy.hpp"
#include "transports/upstream/http/sockets.hpp"

namespace graph_os::upstream::http {
namespace {

constexpr long most_idle_connections = 256;
constexpr size_t most_idle_handles = 128;

long in_milliseconds(duration time) {
  return std::chrono::ceil<std::chrono::milliseconds>(time).count();
}

/// An easy handle, and the transfer that it serves for now.
struct slot {
  easy_handle easy = make_easy_handle();
  std::shared_ptr<transfer> job;
  std::vector<curl_slist> header_nodes;
  std::string url;
  std::optional<bool> direct;
  std::string pinned_keys;
  bool repeatable = true;
  bool sent = false;
  bool head_seen = false;

  void show_head() {
    if (head response{easy.get()}; !std::exchange(head_seen, true) && response.status() != 0)
      job->on_head(response);
  }

  void aim(const request& wanted) {
    auto* handle = easy.get();
    if (url != wanted.url) {
      url = wanted.url;
      curl_easy_setopt(handle, CURLOPT_URL, url.c_str());
    }
    if (std::exchange(direct, wanted.loopback) != wanted.loopback)
      curl_easy_setopt(handle, CURLOPT_PROXY, wanted.loopback ? "" : nullptr);
    if (pinned_keys != wanted.pinned_keys) {
      pinned_keys = wanted.pinned_keys;
      bool by_name = pinned_keys.empty();
      curl_easy_setopt(handle, CURLOPT_PINNEDPUBLICKEY, by_name ? nullptr : pinned_keys.c_str());
      curl_easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, by_name ? 1L : 0L);
      curl_easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, by_name ? 2L : 0L);
    }
    header_nodes.resize(wanted.headers.size());
    curl_slist* first = nullptr;
    for (size_t i = header_nodes.size(); i-- > 0; first = &header_nodes[i])
      header_nodes[i] = {const_cast<char*>(wanted.headers[i]->c_str()), first};
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, first);
    if (wanted.method == verb::post) {
      curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(wanted.body.size()));
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its size is set above.
      curl_easy_setopt(handle, CURLOPT_POSTFIELDS, wanted.body.data());
    } else {
      curl_easy_setopt(handle, CURLOPT_HTTPGET, 1L);
    }
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST,
                     wanted.method == verb::remove ? "DELETE" : nullptr);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, in_milliseconds(wanted.timeout));
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, in_milliseconds(wanted.connect_timeout));
    repeatable = wanted.repeatable;
    sent = head_seen = false;
  }
};

size_t on_body(char* bytes, size_t, size_t size, slot* serving) try {
  serving->show_head();
  auto next = serving->job->on_data({bytes, size});
  if (next == transfer::flow::more)
    return size;
  return next == transfer::flow::pause ? CURL_WRITEFUNC_PAUSE : CURL_WRITEFUNC_ERROR;
} catch (const std::exception&) {
  // No exception may cross libcurl.
  return CURL_WRITEFUNC_ERROR;
}

/// When a reused connection dies with no byte of an answer, libcurl sends the request again on a
/// new one, whatever its method, and has no option against that. It calls this before each try.
int before_sending(slot* serving, char*, char*, int, int) {
  bool again = std::exchange(serving->sent, true);
  return again && !serving->repeatable ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

curl_socket_t open_socket(socket_watcher* sockets, curlsocktype, curl_sockaddr* address) {
  return sockets->open(*address);
}

int close_socket(socket_watcher* sockets, curl_socket_t socket) {
  sockets->close(socket);
  return 0;
}

int want_socket(CURL*, curl_socket_t socket, int what, socket_watcher* sockets, void*) {
  sockets->want(socket, what);
  return 0;
}

int set_due_time(CURLM*, long milliseconds, instant* due) {
  *due = milliseconds < 0 ? instant::max()
         : milliseconds == 0
             ? instant::min()
             : std::chrono::steady_clock::now() + std::chrono::milliseconds{milliseconds};
  return 0;
}

std::string_view describe(CURLcode outcome) {
  if (outcome == CURLE_OK)
    return "";
  if (outcome == CURLE_ABORTED_BY_CALLBACK || outcome == CURLE_GOT_NOTHING)
    return "the connection closed without an answer";
  return curl_easy_strerror(outcome);
}

/// A service of the loop, so that it neither outlives the reactor nor goes before a handler.
class multi_client final : public asio::execution_context::service, public client {
public:
  static inline asio::execution_context::id id;

  explicit multi_client(asio::io_context& loop)
      : service{loop}, strand_{loop.get_executor()}, timer_{strand_} {
    multi_ = start_libcurl() ? curl_multi_init() : nullptr;
    curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, want_socket);
    curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, &sockets_);
    curl_multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, set_due_time);
    curl_multi_setopt(multi_, CURLMOPT_TIMERDATA, &due_);
    curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, most_idle_connections);
  }

  void post(callback<> work) override {
    asio::post(strand_, [this, work = std::move(work)] mutable {
      defer(std::move(work));
      finish_turn();
    });
  }

  void defer(callback<> work) override { deferred_.push_back(std::move(work)); }

  void start(std::shared_ptr<transfer> job) override {
    defer([this, job = std::move(job)] { add(job); });
  }

  void resume(std::shared_ptr<transfer> job) override {
    defer([this, job = std::move(job)] {
      auto found = running_.find(job.get());
      if (found == running_.end())
        return;
      if (auto outcome = curl_easy_pause(found->second->easy.get(), CURLPAUSE_CONT))
        end(*found->second, outcome);
    });
  }

  void cancel(std::shared_ptr<transfer> job) override {
    defer([this, job = std::move(job)] {
      if (auto entry = running_.extract(job.get()))
        curl_multi_remove_handle(multi_, entry.mapped()->easy.get());
    });
  }

private:
  void shutdown() override {
    for (const auto& [job, serving] : running_)
      curl_multi_remove_handle(multi_, serving->easy.get());
    running_.clear();
    idle_.clear();
    curl_multi_cleanup(std::exchange(multi_, nullptr));
  }

  std::unique_ptr<slot> take_slot() {
    if (!idle_.empty()) {
      auto reused = std::move(idle_.back());
      idle_.pop_back();
      return reused;
    }
    auto fresh = std::make_unique<slot>();
    auto* handle = fresh->easy.get();
    curl_easy_setopt(handle, CURLOPT_PRIVATE, fresh.get());
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, fresh.get());
    curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, before_sending);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, fresh.get());
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETDATA, &sockets_);
    curl_easy_setopt(handle, CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    curl_easy_setopt(handle, CURLOPT_CLOSESOCKETDATA, &sockets_);
    curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    // With a connection to each stream, pausing or closing one touches no other caller.
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    // Or else cancelling a transfer waits, on the loop, for its name lookup.
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
    // With the bundle alone, libcurl reads the certificates once and not for each connection.
    curl_easy_setopt(handle, CURLOPT_CAPATH, nullptr);
    return fresh;
  }

  void add(const std::shared_ptr<transfer>& job) {
    auto serving = take_slot();
    serving->job = job;
    serving->aim(job->prepare());
    if (curl_multi_add_handle(multi_, serving->easy.get()) != CURLM_OK)
      return job->on_end("libcurl cannot start", false);
    running_[job.get()] = std::move(serving);
  }

  void end(slot& serving, CURLcode outcome) {
    serving.show_head();
    curl_multi_remove_handle(multi_, serving.easy.get());
    auto job = std::move(serving.job);
    auto entry = running_.extract(job.get());
    job->on_end(describe(outcome), serving.sent);
    if (outcome == CURLE_OK && idle_.size() < most_idle_handles)
      idle_.push_back(std::move(entry.mapped()));
  }

  void drive(curl_socket_t socket, int events) {
    int count = 0;
    curl_multi_socket_action(multi_, socket, events, &count);
    while (const auto* message = curl_multi_info_read(multi_, &count)) {
      slot* serving = nullptr;
      curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &serving);
      end(*serving, message->data.result);
    }
  }

  void run_deferred() {
    while (!deferred_.empty()) {
      std::swap(deferred_, in_hand_);
      for (auto& work : in_hand_) {
        try {
          work();
        } catch (const std::exception& cause) {
          log::error("a request to a remote child failed: {}", cause.what());
        }
      }
      in_hand_.clear();
    }
  }

  void finish_turn() {
    run_deferred();
    // A new transfer is due at once. One round only, so that a fast stream cannot hold the loop.
    if (due_ == instant::min()) {
      due_ = instant::max();
      drive(CURL_SOCKET_TIMEOUT, 0);
      run_deferred();
    }
    // libcurl moves its timer with every request; ours follows only when it would ring too late.
    if (due_ >= rings_at_)
      return;
    rings_at_ = due_;
    timer_.expires_at(std::max(due_, instant{}));
    timer_.async_wait([this](std::error_code replaced) {
      if (replaced)
        return;
      rings_at_ = instant::max();
      if (due_ <= std::chrono::steady_clock::now())
        due_ = instant::min();
      finish_turn();
    });
  }

  strand strand_;
  asio::basic_waitable_timer<std::chrono::steady_clock,
                             asio::wait_traits<std::chrono::steady_clock>, strand>
      timer_;
  instant due_ = instant::max();
  instant rings_at_ = instant::max();
  socket_watcher sockets_{strand_, [this](int socket, int events) {
                            drive(socket, events);
                            finish_turn();
                          }};
  CURLM* multi_ = nullptr;
  std::unordered_map<const transfer*, std::unique_ptr<slot>> running_;
  std::vector<std::unique_ptr<slot>> idle_;
  std::vector<callback<>> deferred_;
  std::vector<callback<>> in_hand_;
};

} // namespace

int head::status() const {
  long status = 0;
  curl_easy_getinfo(handle_, CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

std::string head::operator[](const char* name) const {
  std::string values;
  curl_header* found = nullptr;
  // Each lookup passes over all headers, so a flood of repeats is not followed to its end.
  for (size_t i = 0; i < (found != nullptr ? std::min<size_t>(found->amount, 16) : 1); ++i)
    if (curl_easy_header(handle_, name, i, CURLH_HEADER, -1, &found) == CURLHE_OK)
      values.append(i == 0 ? "" : ", ").append(found->value);
  return values;
}

client& client::of(runtime& owner) {
  return asio::use_service<multi_client>(owner.loop());
}

} // namespace graph_os::upstream::http
