#include "config/secrets/secrets.hpp"

#include "config/base/files.hpp"
#include "config/base/json.hpp"
#include "config/base/text.hpp"
#include "config/secrets/credentials.hpp"
#include "config/secrets/mask.hpp"
#include "config/settings/url.hpp"

namespace graph_os::config {
namespace {

class no_network final : public http_fetcher {
public:
  expected<fetch_response> fetch(const fetch_request&) const override {
    return fail("this command does not use the network");
  }
};

/// A reference as an error may show it: file paths stay out of reports.
std::string shown_reference(std::string_view reference) {
  return reference.starts_with("file://") ? "file://…" : printable(shortened(reference, 160));
}

expected<std::string> vault_field(const fetch_response& response, std::string_view field) {
  if (response.status == 404)
    return fail("is not in Vault; its first segment is the mount of a KV version 2 engine");
  if (response.status == 403)
    return fail("is refused by Vault; check the token in VAULT_TOKEN_REF and its policy");
  if (response.status != 200)
    return fail("cannot be read: Vault answered HTTP {}{}", response.status,
                response.status == 503 ? " (it may be sealed)" : "");
  auto body = json::parse(response.body, nullptr, false);
  const auto& value = member(member(member(body, "data"), "data"), field);
  if (value.is_null() || value.is_structured())
    return fail("names a field that the secret in Vault lacks, or that is not text");
  return value.is_string() ? value.get<std::string>() : dump(value);
}

} // namespace

std::filesystem::path referenced_file(std::string_view reference, const settings& values) {
  if (!reference.starts_with("file://"))
    return {};
  return absolute_path(reference.substr(7), values.config_folder, values.environment);
}

std::string without_bom_and_newline(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF"))
    text.erase(0, 3);
  text.erase(text.find_last_not_of("\r\n") + 1);
  return text;
}

secrets::secrets(const settings& values, std::shared_ptr<const http_fetcher> fetcher)
    : environment_{values.environment},
      config_folder_{values.config_folder},
      vault_addr_{values.vault_addr},
      vault_namespace_{values.vault_namespace},
      vault_token_ref_{values.vault_token_ref},
      store_{values.state_folder / "secrets"},
      fetcher_{fetcher ? std::move(fetcher) : std::make_shared<no_network>()} {}

expected<std::string> secrets::resolve(std::string_view reference) const {
  if (!is_reference(reference))
    return fail(
        "a secret must be given as env://NAME, file://PATH, vault://path#field or "
        "secret://name");
  auto value = read(reference);
  if (!value || value->empty())
    return fail("secret {} {}", shown_reference(reference),
                value ? "is empty" : value.error().message);
  remember_secret(*value, reference);
  // A child may show the token of "Bearer X", or the password of a URL, by itself.
  for (auto part : find_credentials("", *value))
    remember_secret(part, reference);
  return value;
}

expected<std::string> secrets::read(std::string_view reference) const {
  auto location = reference.substr(reference.find("://") + 3);
  auto unreadable = [](const error& cause) { return error{"cannot be read: " + cause.message}; };
  if (reference.starts_with("vault://"))
    return read_vault(location);
  if (reference.starts_with("file://"))
    return read_file(absolute_path(location, config_folder_, environment_), 1 << 20)
        .transform(without_bom_and_newline)
        .transform_error(unreadable);
  if (reference.starts_with("env://")) {
    if (!environment_.contains(location))
      return fail("is not set");
    return std::string{value_of(environment_, location)};
  }
  auto stored = store_.get(location);
  if (!stored)
    return fail(unreadable(stored.error()));
  auto& value = *stored;
  if (!value)
    return fail("is not set; run `graph-os secret set {}`", location);
  return std::move(*value);
}

expected<std::string> secrets::read_vault(std::string_view location) const {
  auto hash = location.find('#');
  auto segments = split(location.substr(0, hash), "/");
  if (hash == std::string_view::npos || segments.size() < 2)
    return fail("must have the form vault://mount/path#field");
  if (vault_addr_.empty() || vault_token_ref_.empty())
    return fail("needs VAULT_ADDR and VAULT_TOKEN_REF");
  if (auto secure = check_secure_url(vault_addr_); !secure)
    return fail("cannot be read: VAULT_ADDR {}", secure.error().message);
  if (vault_token_ref_.starts_with("vault://"))
    return fail("cannot be read: VAULT_TOKEN_REF cannot itself be in Vault");
  auto token = resolve(vault_token_ref_);
  if (!token)
    return fail("cannot be read: VAULT_TOKEN_REF: {}", token.error().message);

  auto base = vault_addr_.substr(0, vault_addr_.find_last_not_of('/') + 1);
  fetch_request request{.url = fmt::format("{}/v1/{}/data", base, url_encode(segments.front())),
                        .headers = {{"X-Vault-Token", *token}, {"X-Vault-Request", "true"}}};
  for (auto segment : std::span{segments}.subspan(1))
    request.url += "/" + url_encode(segment);
  if (!vault_namespace_.empty())
    request.headers.emplace("X-Vault-Namespace", vault_namespace_);
  auto response = fetcher_->fetch(request);
  if (!response)
    return fail("cannot be read from Vault: {}", response.error().message);
  return vault_field(*response, location.substr(hash + 1));
}

} // namespace graph_os::config
