#pragma once

#include <memory>
#include <string>
#include <vector>

#include "actors/runtime/runtime.hpp"

namespace graph_os::upstream::http {

enum class verb : uint8_t { get, post, remove };

/// Its views last until the transfer ends.
struct request {
  verb method = verb::get;
  std::string url;

  /// Whether it takes no proxy from the environment.
  bool loopback = false;

  /// Whole header lines.
  std::vector<const std::string*> headers;
  std::string_view body;

  /// Whether it may go out again when a kept-alive connection dies without an answer.
  bool repeatable = true;

  /// Zero for none.
  duration timeout{};
  duration connect_timeout = std::chrono::seconds{30};

  /// As libcurl spells them. When set, the server is known by its key and not by its certificate.
  std::string pinned_keys;
};

/// The status and the headers of a response, for the length of one call.
class head {
public:
  explicit head(void* handle) : handle_{handle} {}

  int status() const;

  /// The values of a repeated header are joined by ", ".
  std::string operator[](const char* name) const;

private:
  void* handle_;
};

/// One request and its response.
class transfer {
public:
  enum class flow : uint8_t { more, pause, stop };

  virtual ~transfer() = default;

  virtual request prepare() = 0;
  virtual void on_head(const head& response) = 0;

  /// Decompressed. After `pause`, the same bytes come again on `client::resume`.
  virtual flow on_data(std::string_view bytes) = 0;

  /// `failure` is empty when the whole response arrived, and names no address. `sent` is false
  /// only when no byte of the request can have left.
  virtual void on_end(std::string_view failure, bool sent) = 0;
};

/// libcurl on the event loop, with one pool of connections. It runs on one strand: `post` gets
/// there from any thread, and everything else is for code that is there, transfers included.
class client {
public:
  /// Made on first use, which may block. It lasts as long as the loop.
  static client& of(runtime& owner);

  virtual void post(callback<> work) = 0;

  /// Runs `work` once libcurl has returned, before the strand is let go.
  virtual void defer(callback<> work) = 0;

  virtual void start(std::shared_ptr<transfer> job) = 0;
  virtual void resume(std::shared_ptr<transfer> job) = 0;

  /// Closes the transfer's connection. It gets no `on_end`.
  virtual void cancel(std::shared_ptr<transfer> job) = 0;

protected:
  ~client() = default;
};

} // namespace graph_os::upstream::http
