#include "config/secrets/credentials.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "config/base/text.hpp"
#include "config/secrets/mask.hpp"

namespace graph_os::config {
namespace {

using word_list = std::initializer_list<std::string_view>;

bool is_among(std::string_view word, word_list words) {
  return std::ranges::contains(words, word);
}

bool starts_with_any(std::string_view text, word_list starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

bool ends_with_any(std::string_view text, word_list ends) {
  return std::ranges::any_of(ends, [&](auto end) { return text.ends_with(end); });
}

bool is_lower(char c) {
  return c >= 'a' && c <= 'z';
}

/// The words of snake_case, kebab-case or camelCase, in lower case and without digits.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  char previous = 0;
  for (char c : name) {
    bool upper = c >= 'A' && c <= 'Z';
    if (upper || is_lower(c)) {
      if (previous == 0 || (upper && is_lower(previous)))
        words.emplace_back();
      words.back() += static_cast<char>(c | 0x20);
    }
    previous = upper || is_lower(c) ? c : '\0';
  }
  return words;
}

/// A switch or a path under a credential-like name. Masking it would spoil ordinary results.
bool is_plain_value(std::string_view value) {
  return value.empty() || value.starts_with("--") ||
         is_among(lower(value), {"true", "false", "none", "enabled", "disabled", "required",
                                 "optional", "default", "bearer", "basic", "oauth", "oauth2"}) ||
         starts_with_any(value, {"~/", "./", "/run/", "/etc/", "/home/", "/var/"}) ||
         (value.starts_with('/') && value.contains('.'));
}

bool has_token_prefix(std::string_view value) {
  return value.size() >= 20 && !value.contains(' ') &&
         starts_with_any(value, {"ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "sk-", "sk_live_",
                                 "sk_test_", "rk_live_", "xoxb-", "xoxp-", "xapp-", "AIza", "ntn_",
                                 "hf_", "sbp_", "tvly-", "eyJ"});
}

std::vector<std::string_view> url_credentials(std::string_view url) {
  std::vector<std::string_view> found;
  auto rest = url.substr(url.find("://") + 3);
  auto authority = rest.substr(0, rest.find_first_of("/?"));
  if (auto at = authority.rfind('@'); at != std::string_view::npos) {
    auto user = authority.substr(0, at);
    if (auto colon = user.find(':'); colon != std::string_view::npos && colon + 1 < user.size())
      found.push_back(user.substr(colon + 1));
    else if (has_token_prefix(user))
      found.push_back(user);
  }
  for (auto part : split(rest.substr(authority.size()), "/?&;#")) {
    auto equals = part.find('=');
    auto name = equals == std::string_view::npos ? "" : part.substr(0, equals);
    auto value = part.substr(equals + 1);
    if (has_token_prefix(value) ||
        ((name == "key" || is_credential_key(name)) && !is_plain_value(value)))
      found.push_back(value);
  }
  return found;
}

/// The quoted values of credential-like keys, as in a variable that holds JSON.
std::vector<std::string_view> quoted_credentials(std::string_view text) {
  std::vector<std::string_view> found;
  auto pieces = split(text, "\"");
  for (size_t i = 0; i + 2 < pieces.size(); ++i)
    if (trim(pieces[i + 1]) == ":" && is_credential_key(pieces[i]))
      std::ranges::copy(find_credentials(pieces[i], pieces[i + 2]), std::back_inserter(found));
  return found;
}

} // namespace

bool is_credential_key(std::string_view name) {
  auto words = words_of(name);
  while (words.size() > 1 && is_among(words.back(), {"value", "header", "b", "base", "json"}))
    words.pop_back();
  if (words.empty())
    return false;
  std::string_view last = words.back();
  auto before = words.size() > 1 ? std::string_view{words[words.size() - 2]} : "";
  if (last == "key") {
    // In arguments most keys are identifiers; among variables most are credentials.
    if (std::ranges::none_of(name, is_lower))
      return !is_among(before, {"", "project", "issue", "space", "public", "primary", "partition",
                                "sort", "cache", "idempotency"});
    return is_among(before, {"api", "access", "secret", "private", "auth", "signing", "encryption",
                             "license", "subscription", "master", "app", "account", "role"});
  }
  if (last.ends_with("token"))
    return !is_among(before, {"page", "next", "continuation", "progress", "sync", "pagination"});
  if (is_among(last, {"pwd", "pass", "pat"}))
    return !before.empty() && !is_among(before, {"first", "second", "render"});
  return is_among(last, {"authorization", "auth", "bearer", "cookie", "jwt", "credential",
                         "credentials"}) ||
         ends_with_any(last, {"password", "passwd", "passphrase", "secret", "apikey", "accesskey",
                              "secretkey", "privatekey"});
}

std::vector<std::string_view> find_credentials(std::string_view key, std::string_view value) {
  value = trim(value);
  if (value.starts_with('{'))
    return quoted_credentials(value);
  bool credential = is_credential_key(key);
  // NAME=VALUE, --flag=VALUE or Header: VALUE.
  if (auto end = value.find_first_of("=:/ "); !credential && end != std::string_view::npos &&
                                              !value.substr(end).starts_with("://") &&
                                              (value[end] == '=' || value[end] == ':')) {
    credential = is_credential_key(value.substr(0, end));
    if (credential || value[end] == '=')
      value = trim(value.substr(end + 1));
  }
  auto start = lower(value.substr(0, 7));
  if (start == "bearer " || (credential && starts_with_any(start, {"basic ", "token "}))) {
    credential = true;
    value = trim(value.substr(value.find(' ')));
  }
  if (value.contains("://"))
    return url_credentials(value);
  if (has_token_prefix(value) || (credential && !is_plain_value(value)))
    return {value};
  return {};
}

} // namespace graph_os::config
