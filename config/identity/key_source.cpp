#include "config/identity/key_source.hpp"

#include "config/base/files.hpp"
#include "config/base/json.hpp"
#include "config/settings/url.hpp"

namespace graph_os::config {
namespace {

expected<std::string> fetch_document(const http_fetcher& fetcher, const std::string& url) {
  auto response = fetcher.fetch({.url = url,
                                 .headers = {{"Accept", "application/json"}},
                                 .timeout = std::chrono::seconds{5}});
  if (!response)
    return fail("the provider cannot be reached: {}", response.error().message);
  if (response->status != 200)
    return fail("the provider answered HTTP {}", response->status);
  return std::move(response->body);
}

expected<std::string> discover_jwks_uri(const http_fetcher& fetcher, const std::string& issuer) {
  auto metadata = discover_provider(fetcher, issuer);
  if (!metadata)
    return fail(metadata.error());
  std::string uri{string_member(*metadata, "jwks_uri")};
  if (auto secure = check_secure_url(uri); !secure)
    return fail("the provider's jwks_uri {}", secure.error().message);
  return uri;
}

key_source named_source(std::string_view setting, bool remote,
                        std::function<expected<key_set>()> read) {
  return {[=] {
            return read().transform_error([&](const error& cause) {
              return error{fmt::format("{}: {}", setting, cause.message)};
            });
          },
          remote};
}

} // namespace

expected<json> discover_provider(const http_fetcher& fetcher, const std::string& issuer) {
  auto base = issuer.substr(0, issuer.find_last_not_of('/') + 1);
  auto document = fetch_document(fetcher, base + "/.well-known/openid-configuration");
  if (!document && document.error().message.ends_with("HTTP 404"))
    document = fetch_document(fetcher, base.insert(base.size() - parse_url(base)->path.size(),
                                                   "/.well-known/oauth-authorization-server"));
  if (!document)
    return fail("discovery failed: {}", document.error().message);
  auto metadata = json::parse(*document, nullptr, false);
  if (string_member(metadata, "issuer") != issuer)
    return fail(
        "the provider's discovery document gives another issuer; copy its \"issuer\" "
        "exactly, with or without the final slash");
  return metadata;
}

key_source choose_key_source(const settings& values, secrets_ptr source) {
  if (auto reference = values.auth_jwt_secret_ref; !reference.empty())
    return named_source("AUTH_JWT_SECRET_REF", false,
                        [=] { return source->resolve(reference).and_then(hmac_key); });
  if (auto file = values.auth_jwt_public_key; !file.empty())
    return named_source("AUTH_JWT_PUBLIC_KEY", false,
                        [=] { return read_file(file, 1 << 20).and_then(pem_keys); });
  auto fetch_keys = [source](const std::string& uri) {
    return fetch_document(source->fetcher(), uri).and_then(jwks_keys);
  };
  if (auto uri = values.auth_jwt_jwks_uri; !uri.empty())
    return named_source("AUTH_JWT_JWKS_URI", true, [=] { return fetch_keys(uri); });
  return named_source("AUTH_JWT_ISSUER", true, [=, issuer = values.auth_jwt_issuer] {
    return discover_jwks_uri(source->fetcher(), issuer).and_then(fetch_keys);
  });
}

} // namespace graph_os::config
