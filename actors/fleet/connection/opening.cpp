#include <utility>

#include "actors/fleet/connection/connection.hpp"

namespace graph_os::fleet {
namespace {

using namespace std::chrono_literals;

constexpr duration longest_silence = 3s;
constexpr size_t most_listings_at_start = 3;

// A child applies its roots some time after it has them, and does not say when.
constexpr duration time_to_apply_roots = 100ms;

/// Spaces out the listings of a child that keeps announcing changes.
duration rest_after(size_t listings_in_a_row) {
  return std::min<duration>(25ms * (1U << std::min<size_t>(listings_in_a_row, 9)), 10s);
}

} // namespace

void connection::take_step(handshake::step step) {
  auto ask = [this](const child_request& request, auto judge) {
    send_own(request, [this, judge](call_result ending) {
      if (phase_ == phase::greeting)
        take_step((handshake_.*judge)(ending));
    });
  };
  switch (step) {
    case handshake::step::discover:
      dialect_.revision = mcp::modern;
      ask({.method = "server/discover"}, &handshake::discovered);
      break;
    case handshake::step::initialize:
      dialect_.revision = mcp::newest_legacy;
      ask(dialect_.initialize(), &handshake::initialized);
      break;
    case handshake::step::done:
      return greeted();
    case handshake::step::failed:
      return break_off(handshake_.failure());
    case handshake::step::wait:
      break;
  }
  pause_ = after(std::min(longest_silence, entry_.initialization_timeout / 2), in_turn([this] {
                   if (auto next = handshake_.silence(); next != handshake::step::wait)
                     take_step(next);
                 }));
}

void connection::greeted() {
  pause_ = {};
  phase_ = phase::listing;
  dialect_.revision = handshake_.revision();
  for (const auto& [id, unanswered] : std::exchange(flights_, {}))
    link_->abandon(id);
  if (dialect_.modern())
    listen("");
  else
    link_->send(dialect_.notification("notifications/initialized"));
  if (setup_.list)
    list();
  else
    become_ready();
}

void connection::list() {
  list_is_stale_ = false;
  ++listings_in_a_row_;
  pager_ = std::make_unique<listing_pager>(handshake_.greeting(), dialect_.revision);
  request_page();
}

void connection::request_page() {
  auto request = pager_->next();
  if (!request)
    return listed({});
  auto id = send_own(*request, [this](call_result page) {
    if (auto taken = pager_->take(page.outcome); !taken)
      listed(taken);
    else
      request_page();
  });
  if (phase_ == phase::ready)
    set_deadline(id, entry_.call_timeout);
}

void connection::listed(expected<void> whole) {
  auto pager = std::move(pager_);
  if (!whole) {
    auto cause = "listing its tools failed: " + whole.error().message;
    if (phase_ == phase::listing)
      return break_off({.cause = cause});
    note(cause);
    list_is_stale_ = true;
  } else if (phase_ == phase::listing && list_is_stale_ &&
             listings_in_a_row_ < most_listings_at_start) {
    // Some children add tools as soon as they know their client. The first listing waits for those.
    return list();
  } else {
    news_.listing = std::make_shared<const child_listing>(pager->finish());
  }
  resting_ = true;
  relisting_ = after(rest_after(listings_in_a_row_), in_turn([this] {
                       resting_ = false;
                       if (list_is_stale_)
                         list();
                       else
                         listings_in_a_row_ = 0;
                     }));
  become_ready();
}

void connection::list_changed() {
  if (phase_ == phase::greeting)
    return;
  list_is_stale_ = true;
  if (!pager_ && !resting_)
    list();
}

void connection::await_roots() {
  applying_roots_ = true;
  pause_ = after(time_to_apply_roots, in_turn([this] {
                   applying_roots_ = false;
                   become_ready();
                 }));
}

void connection::become_ready() {
  if (phase_ != phase::listing || pager_ || !questions_.empty() || applying_roots_)
    return;
  phase_ = phase::ready;
  start_deadline_ = {};
  news_.ready = dialect_.revision;
}

} // namespace graph_os::fleet
