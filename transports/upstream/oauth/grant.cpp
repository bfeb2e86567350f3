#include "transports/upstream/oauth/grant.hpp"

#include "config/base/crypto.hpp"
#include "config/base/json.hpp"
#include "config/secrets/mask.hpp"
#include "transports/upstream/oauth/challenge.hpp"

namespace graph_os::upstream::oauth {
namespace {

constexpr int grant_format = 1;

template <class Grant>
auto text_members(Grant& of) {
  return std::array{std::pair{"issuer", &of.issuer},
                    std::pair{"token_url", &of.token_url},
                    std::pair{"resource", &of.resource},
                    std::pair{"scope", &of.scope},
                    std::pair{"client_id", &of.client_id},
                    std::pair{"client_secret", &of.client_secret},
                    std::pair{"auth_style", &of.auth_style},
                    std::pair{"access_token", &of.access.value},
                    std::pair{"refresh_token", &of.refresh_token}};
}

} // namespace

access_token access_token::from(const config::oauth_token& answer, timestamp now) {
  if (!answer.expires_in)
    return {answer.access_token};
  auto margin = std::min<duration>(*answer.expires_in / 4, std::chrono::seconds{60});
  return {answer.access_token, now + *answer.expires_in - margin};
}

bool grant::belongs_to(const config::oauth_client& configured) const {
  return configured.client_id == (registered ? "" : client_id);
}

expected<void> grant::check_issuer(const std::string& other, const config::oauth_client& configured,
                                   std::string_view server) const {
  // A client that we register is made anew, and one that is named by a URL holds anywhere.
  bool portable = configured.client_secret.empty() &&
                  (configured.client_id.empty() || configured.client_id.starts_with("https://"));
  if (portable || !belongs_to(configured) || issuer == other)
    return {};
  return fail(
      "the server names another authorization server than before, and the entry's client belongs "
      "to the "
      "first; if that change is expected, run `{} --forget`",
      login_command(server));
}

expected<void> grant::redeem(const config::http_fetcher& fetcher,
                             const config::oauth_client& configured, config::string_map fields,
                             timestamp now) {
  fields.emplace("resource", resource);
  config::oauth_client client{
      .token_url = token_url,
      .client_id = client_id,
      .client_secret = registered ? client_secret : configured.client_secret,
      .extra_params = configured.extra_params,
      .token_auth_style = auth_style};
  return config::request_token(fetcher, client, std::move(fields))
      .transform([&](const config::oauth_token& answer) {
        access = access_token::from(answer, now);
        if (!answer.refresh_token.empty())
          refresh_token = answer.refresh_token;
      });
}

std::string grant::to_text() const {
  json record{{"version", grant_format}, {"registered", registered}};
  for (auto [key, text] : text_members(*this))
    record[key] = *text;
  if (access.renew_at != timestamp::max())
    record["renew_at"] = std::chrono::system_clock::to_time_t(access.renew_at);
  return dump(record);
}

expected<grant> grant::from_text(const std::optional<std::string>& text) {
  grant read;
  if (!text)
    return read;
  auto record = json::parse(*text, nullptr, false);
  if (member(record, "version") != grant_format)
    return fail("the stored login is damaged or from a newer graph-os; log in again");
  for (auto [key, value] : text_members(read))
    *value = string_member(record, key);
  read.registered = member(record, "registered") == true;
  if (const auto& time = member(record, "renew_at"); time.is_number_integer())
    read.access.renew_at = std::chrono::system_clock::from_time_t(time);
  for (const auto* secret : {&read.client_secret, &read.access.value, &read.refresh_token})
    config::remember_secret(*secret, read.resource + " " + read.client_id);
  return read;
}

std::string grant_name(std::string_view server, std::string_view url) {
  return "login-" + to_hex(sha256({server, "\n", url})).substr(0, 32);
}

} // namespace graph_os::upstream::oauth
