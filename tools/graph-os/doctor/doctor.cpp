#include "tools/graph-os/doctor/doctor.hpp"

#include <algorithm>

#include "config/secrets/mask.hpp"
#include "tools/graph-os/doctor/checks.hpp"

namespace graph_os::doctor {
namespace {

constexpr std::string_view needs_live = "the network is used only with --live";

class offline_fetcher final : public config::http_fetcher {
public:
  expected<config::fetch_response> fetch(const config::fetch_request&) const override {
    return fail("{}", needs_live);
  }
};

constexpr std::array<std::pair<std::string_view, findings (*)(const subject&)>, 8> all_checks{{
    {"config", check_config},
    {"graph_identity", check_identity},
    {"auth", check_auth},
    {"secrets", check_secrets},
    {"transport_security", check_transport},
    {"engine", check_engine},
    {"mcp_fleet", check_fleet},
    {"audit", check_audit},
}};

void join_lines(const findings& found, std::string finding::* field, std::string& text) {
  std::vector<std::string_view> seen;
  for (const auto& one : found) {
    if ((one.*field).empty() || std::ranges::contains(seen, one.*field))
      continue;
    text.append(text.empty() ? "" : "\n").append(seen.emplace_back(one.*field));
  }
  config::known_secrets().apply(text);
}

check_result summarize(std::string_view name, findings found) {
  std::ranges::stable_sort(found, std::greater{}, &finding::status);
  check_result result{{found.front().status}, name};
  if (result.status > status::ok)
    std::erase_if(found, [](const finding& one) { return one.status == status::ok; });
  join_lines(found, &finding::detail, result.detail);
  join_lines(found, &finding::remediation, result.remediation);
  return result;
}

} // namespace

std::string_view to_string(status value) {
  constexpr std::array<std::string_view, 4> names{"skip", "ok", "warn", "fail"};
  return names[static_cast<size_t>(value)];
}

finding failed_or_untried(const std::string& message, std::string remediation) {
  if (message.ends_with(needs_live))
    return {status::skip,
            message.substr(0, message.find(": ")) + " needs the network and was not tried",
            "Run `graph-os doctor --live` to try it."};
  return {status::fail, message, std::move(remediation)};
}

std::vector<std::string_view> check_names() {
  std::vector<std::string_view> names;
  names.reserve(all_checks.size());
  for (const auto& [name, check] : all_checks)
    names.push_back(name);
  return names;
}

std::vector<check_result> run_checks(const expected<config::settings>& loaded,
                                     const options& wanted, timestamp now) {
  std::optional<subject> set_up;
  if (loaded) {
    auto fetcher = wanted.fetcher ? wanted.fetcher : std::make_shared<offline_fetcher>();
    set_up.emplace(subject{*loaded, std::make_shared<config::secrets>(*loaded, fetcher),
                           config::load_catalog(*loaded), wanted.probe, now});
  }
  std::vector<check_result> results;
  for (const auto& [name, check] : all_checks) {
    if (!wanted.only.empty() && !std::ranges::contains(wanted.only, name))
      continue;
    if (set_up)
      results.push_back(summarize(name, check(*set_up)));
    else if (results.empty())
      results.push_back({{status::fail, loaded.error().message,
                          "Mend that setting; `graph-os --help` lists them all."},
                         name});
    else
      results.push_back({{status::skip, "the settings cannot be read"}, name});
  }
  return results;
}

std::string_view overall_status(const std::vector<check_result>& results) {
  auto worst = status::ok;
  for (const auto& result : results)
    worst = std::max(worst, result.status);
  return worst == status::fail ? "unhealthy" : worst == status::warn ? "warnings" : "healthy";
}

} // namespace graph_os::doctor
