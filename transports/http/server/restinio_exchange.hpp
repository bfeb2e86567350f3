#pragma once

#include <restinio/http_server.hpp>
#include <restinio/null_timer_manager.hpp>

#include "transports/http/server/peer.hpp"

namespace graph_os::http {

/// A request of RESTinio's as an `exchange`. What answers it happens in its connection's turn.
class restinio_exchange final : public exchange,
                                public open_response,
                                public std::enable_shared_from_this<restinio_exchange> {
public:
  restinio_exchange(std::shared_ptr<peer> from, restinio::request_handle_t arrived);
  ~restinio_exchange() override;

  std::string_view method() const override { return request_->header().method().c_str(); }
  std::string_view path() const override { return request_->header().path(); }
  std::string parameter(std::string_view name) const override;
  std::string_view header(std::string_view name) const override { return upload_.headers[name]; }
  std::vector<std::pair<std::string, std::string>> headers(std::string_view prefix) const override;
  body_fault fault() const override { return upload_.fault; }
  std::string take_body() override { return std::move(upload_.bytes); }
  bool vouch(const std::string& principal) override;
  void resume(callback<> action) override;

  void add_header(std::string name, std::string value) override;
  void respond(int status, std::string body, std::string_view type) override;
  void send_event(std::string data, std::string_view name) override;
  void keep_alive() override;
  void on_lost(callback<> lost) override;
  void stand_until(instant time) override;

  void abandon() override;
  instant wake(instant now) override;
  void stop_standing() override;

private:
  using event_stream = restinio::response_builder_t<restinio::chunked_output_t>;

  template <class Output>
  restinio::response_builder_t<Output> start_response(int status, std::string_view type);
  void send_whole(int status, std::string body, std::string_view type);
  void queue(std::initializer_list<std::string_view> parts);
  void flush();
  void end_stream();
  bool hold_output(size_t bytes);

  std::shared_ptr<peer> peer_;
  restinio::request_handle_t request_;
  upload upload_;
  std::vector<std::pair<std::string, std::string>> response_headers_;
  callback<> lost_;

  std::optional<event_stream> stream_;
  std::string unsent_;
  size_t in_transit_ = 0;
  allowance::share backlog_;
  allowance::share in_progress_;
  instant next_comment_ = instant::max();
  std::optional<instant> stands_until_;
  bool last_on_connection_;
  bool finished_ = false;
};

} // namespace graph_os::http
