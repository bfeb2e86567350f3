#pragma once

#include "transports/upstream/http/client.hpp"
#include "transports/upstream/oauth/credentials.hpp"

namespace graph_os::upstream::http {

/// The access token that all links of one entry share. Lives on the client's strand.
class bearer : public std::enable_shared_from_this<bearer> {
public:
  struct token : oauth::access_token {
    /// The Authorization header; empty when the entry needs no token.
    std::string header;
  };

  using token_ptr = std::shared_ptr<const token>;

  bearer(runtime& owner, oauth::credentials source)
      : runtime_{owner}, client_{client::of(owner)}, source_{std::move(source)} {}

  /// May be used from any thread.
  const oauth::credentials& source() const { return source_; }

  /// Null when there is none yet, or it is time for another.
  token_ptr current() const;

  /// Gets a token off the loop, once for all who ask meanwhile. Without `rejected`, a stored one
  /// that has not expired will do.
  void renew(std::string rejected, callback<const expected<token_ptr>&> done);

private:
  void settle(const expected<token_ptr>& outcome);

  runtime& runtime_;
  client& client_;
  const oauth::credentials source_;
  token_ptr current_;
  std::vector<callback<const expected<token_ptr>&>> waiting_;
};

} // namespace graph_os::upstream::http
