#include "actors/fleet/connection/connection.hpp"

#include <algorithm>
#include <utility>

namespace graph_os::fleet {
namespace {

constexpr size_t most_log_lines_a_report = 20;
constexpr size_t most_obtained_secrets = 64;

struct opened_link {
  std::unique_ptr<upstream::link> link;
  std::vector<std::string> secrets;
};

expected<opened_link> open_link(const connection_services& services,
                                const std::shared_ptr<const config::child_entry>& entry) {
  const auto& opener = entry->is_stdio() ? services.open_stdio : services.open_remote;
  if (!opener)
    return fail("this command cannot reach such a child");
  auto launch = config::resolve(*entry, *services.secrets);
  if (!launch)
    return fail(launch.error());
  auto link = opener({entry, *launch, services.max_message_bytes});
  if (!link)
    return fail("{}", log_line(link.error().message, mask_of(launch->secret_values)));
  return opened_link{std::move(*link), std::move(launch->secret_values)};
}

config::child_protocol protocol_of(const config::child_entry& entry) {
  return entry.transport == config::child_transport::sse ? config::child_protocol::legacy
                                                         : entry.protocol;
}

call_result unanswered(std::string cause, mcp::executed ran) {
  return {.outcome = mcp::refusal{mcp::refusal_code::unavailable, std::move(cause), ran},
          .health = health::unknown};
}

} // namespace

connection::connection(actor_context context, std::shared_ptr<const connection_services> services,
                       connection_setup setup)
    : actor_state{std::move(context)},
      services_{std::move(services)},
      setup_{std::move(setup)},
      dialect_{.remote = !entry_.is_stdio(), .roots = entry_.roots},
      handshake_{protocol_of(entry_), setup_.revision},
      audience_{entry_.isolation == config::isolation::shared},
      idle_observer_{setup_.first_caller} {
  if (this->context().restarted) {
    // The link died with the earlier incarnation, and the entry's actor decides about a new one.
    break_off({connection_failure::kind::killed, "its connection failed within graph-os"});
    news_.ended = true;
    end_turn();
    return;
  }
  start_deadline_ =
      after(entry_.initialization_timeout, in_turn([this] {
              break_off({.cause = fmt::format("it was not ready within {} (initialization_timeout)",
                                              in_seconds(entry_.initialization_timeout))});
            }));
  open();
}

void connection::open() {
  phase_ = phase::opening;
  off_loop<opened_link>(
      [services = services_, entry = setup_.entry] { return open_link(*services, entry); },
      in_turn([this](expected<opened_link> result) {
        if (result)
          return opened(std::move(result->link), std::move(result->secrets));
        if (phase_ != phase::closed)
          break_off({.cause = result.error().message});
        news_.ended = true;
      }));
}

void connection::opened(std::unique_ptr<upstream::link> link, std::vector<std::string> secrets) {
  link_ = std::move(link);
  secrets_ = std::move(secrets);
  mask_ = mask_of(secrets_);
  link_->start(listener<std::vector<upstream::event>>(
      [this, number = ++links_opened_](std::vector<upstream::event> events) {
        if (number == links_opened_ && link_)
          receive(std::move(events));
      }));
  if (phase_ == phase::closed)
    return close();
  phase_ = phase::greeting;
  take_step(handshake_.begin());
}

void connection::receive(std::vector<upstream::event> events) {
  link_->taken();
  for (auto& event : events) {
    if (digesting_)
      backlog_.push_back(std::move(event));
    else if (link_ && phase_ != phase::closed)
      std::visit([this](auto& one) { take(one); }, event);
  }
  end_turn();
}

void connection::take(upstream::received& message) {
  if (message.text.size() <= rpc::large_text)
    return hear(digest(std::move(message), mask_, dialect_.modern()));
  digesting_ = true;
  link_->pause(true);
  off_loop<heard>(
      [message = std::move(message), mask = mask_, modern = dialect_.modern()] mutable {
        return expected<heard>{digest(std::move(message), mask, modern)};
      },
      in_turn([this](expected<heard> digested) {
        digesting_ = false;
        if (phase_ == phase::closed)
          return;
        if (!digested)
          return break_off({.cause = "a large message of it could not be read"});
        hear(std::move(*digested));
        work_off_backlog();
      }));
}

void connection::work_off_backlog() {
  while (!backlog_.empty() && !digesting_ && phase_ != phase::closed) {
    auto event = std::move(backlog_.front());
    backlog_.pop_front();
    std::visit([this](auto& one) { take(one); }, event);
  }
  if (!digesting_ && link_)
    link_->pause(false);
}

void connection::hear(heard message) {
  if (auto* noise = std::get_if<heard_noise>(&message))
    return note("stdout: " + noise->line);
  if (auto* batch = std::get_if<heard_batch>(&message)) {
    for (auto& one : batch->messages)
      if (phase_ != phase::closed)
        hear(std::move(one));
    return;
  }
  ++messages_heard_;
  if (auto* response = std::get_if<heard_response>(&message))
    return finish(response->request, {.outcome = std::move(response->outcome)});
  auto& call = std::get<heard_method>(message);
  if (call.id.empty())
    notice(std::move(call));
  else
    serve(std::move(call));
}

void connection::take(upstream::oversized& message) {
  auto cause = fmt::format("it sent a message of more than {} bytes (MCP_MAX_RESULT_BYTES)",
                           services_->max_message_bytes);
  note(cause);
  finish(message.request,
         {.outcome = mcp::refusal{mcp::refusal_code::too_large, cause, mcp::executed::yes}});
}

void connection::take(upstream::request_failed& failure) {
  if (failure.request != 0 && !flights_.contains(failure.request))
    return;
  auto status = failure.http_status;
  auto cause = log_line(std::move(failure.cause), mask_);
  // A new connection reads its secrets afresh.
  if ((failure.session_expired || status == 401) && phase_ == phase::ready && !news_.failure)
    news_.failure = {connection_failure::kind::expired, cause};
  bool ran = failure.may_have_run && !failure.session_expired;
  auto result = unanswered(std::move(cause), ran ? mcp::executed::unknown : mcp::executed::no);
  if (status == 429)
    std::get<mcp::refusal>(result.outcome).code = mcp::refusal_code::busy;
  // Other statuses are about one request or one credential, not about the child.
  if (!failure.session_expired && (status < 400 || status == 404 || status == 429 || status >= 500))
    result.health = health::failed;
  result.lost = failure.session_expired || status < 400;
  result.http_status = status;
  finish(failure.request, std::move(result));
}

void connection::take(upstream::stderr_line& line) {
  note(log_line(std::move(line.text), mask_));
}

void connection::take(upstream::secret_used& secret) {
  if (std::ranges::contains(secrets_, secret.value))
    return;
  // The secrets of the launch come first and stay; of the tokens, the oldest has long expired.
  if (++secrets_obtained_ > most_obtained_secrets)
    secrets_.erase(secrets_.end() - most_obtained_secrets);
  secrets_.push_back(std::move(secret.value));
  mask_ = mask_of(secrets_);
}

void connection::take(upstream::closed& end) {
  if (phase_ != phase::greeting || !entry_.is_stdio() || !handshake_.may_have_died_of_probe())
    return break_off({.cause = log_line(std::move(end.cause), mask_)});
  link_.reset();
  flights_.clear();
  pause_ = {};
  handshake_ = {config::child_protocol::automatic, mcp::newest_legacy};
  open();
}

void connection::note(std::string line) {
  if (news_.log.size() == most_log_lines_a_report)
    news_.log.erase(news_.log.begin());
  news_.log.push_back(std::move(line));
}

void connection::break_off(connection_failure failure) {
  for (const auto& [id, sent] : flights_) {
    if (!sent.request)
      continue;
    auto result = unanswered(failure.cause, mcp::executed::unknown);
    result.call = sent.request->call;
    result.lost = true;
    news_.results.push_back(std::move(result));
  }
  news_.failure = std::move(failure);
  close();
}

void connection::handle(close_connection&) {
  if (phase_ != phase::closed)
    close();
  end_turn();
}

// A link that is still being opened is closed when it arrives.
void connection::close() {
  phase_ = phase::closed;
  flights_.clear();
  abandoned_writes_.clear();
  subscriptions_.clear();
  questions_.clear();
  backlog_.clear();
  for (auto* pending : {&start_deadline_, &pause_, &relisting_})
    *pending = {};
  if (link_) {
    link_->flush();
    link_->close(then<void>(in_turn([this](expected<void>) { news_.ended = true; })));
  }
}

void connection::end_turn() {
  if (link_ && phase_ != phase::closed)
    link_->flush();
  if (!news_.results.empty() || news_.ready || news_.listing || !news_.updates.empty() ||
      news_.resources_changed || !news_.log.empty() || news_.failure || news_.ended)
    setup_.report(std::exchange(news_, {}));
}

} // namespace graph_os::fleet
