#include "transports/upstream/http/bearer.hpp"

#include <utility>

#include "transports/upstream/http/header_lines.hpp"

namespace graph_os::upstream::http {
namespace {

expected<bearer::token_ptr> with_header(const oauth::access_token& access) {
  auto header = header_line("Authorization", "Bearer " + access.value);
  if (!header)
    return fail("the token endpoint gave a token that no header can hold");
  return std::make_shared<const bearer::token>(
      bearer::token{access, access.value.empty() ? "" : *header});
}

} // namespace

bearer::token_ptr bearer::current() const {
  bool good = current_ &&
              (current_->renew_at == timestamp::max() || runtime_.wall_time() < current_->renew_at);
  return good ? current_ : nullptr;
}

void bearer::renew(std::string rejected, callback<const expected<token_ptr>&> done) {
  if (auto newer = current(); newer && !rejected.empty() && newer->value != rejected)
    return done(newer);
  waiting_.push_back(std::move(done));
  if (waiting_.size() > 1)
    return;
  runtime_.run_blocking([self = shared_from_this(), rejected = std::move(rejected)] {
    expected<token_ptr> outcome;
    try {
      outcome = self->source_.obtain(rejected, self->runtime_.wall_time()).and_then(with_header);
    } catch (const std::exception&) {
      outcome = fail("the authorization server's answer cannot be read");
    }
    self->client_.post([self, outcome = std::move(outcome)] { self->settle(outcome); });
  });
}

void bearer::settle(const expected<token_ptr>& outcome) {
  current_ = outcome.value_or(nullptr);
  for (auto& done : std::exchange(waiting_, {}))
    done(outcome);
}

} // namespace graph_os::upstream::http
