#include "actors/storage/postgresql/endpoints.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <algorithm>
#include <array>
#include <numeric>

#include "config/base/log.hpp"
#include "config/base/text.hpp"
#include "config/settings/url.hpp"

namespace graph_os::storage::postgresql {
namespace {

constexpr int oldest_version = 14;

/// The keepalives let the server free the locks of a replica whose machine has vanished. Plans are
/// made once, maybe while a table is still empty, and must not come to depend on that. A server
/// on Windows cannot look for its client during a statement.
constexpr const char* session_settings = R"(
SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 5;
SET tcp_user_timeout = 15000; SET idle_session_timeout = 0;
SET enable_seqscan = off; SET jit = off; SET max_parallel_workers_per_gather = 0;
SET extra_float_digits = 1; SET standard_conforming_strings = on;
DO $$ BEGIN SET client_connection_check_interval = 250;
EXCEPTION WHEN invalid_parameter_value THEN END $$;
SELECT set_config('synchronous_commit', 'on', false)
WHERE current_setting('synchronous_commit') = 'off')";

bool on_this_machine(std::string_view hosts) {
  return std::ranges::all_of(split(hosts, ","), [](std::string_view host) {
    return host.starts_with('/') || host.starts_with('@') || config::is_loopback(host);
  });
}

std::map<std::string, std::string> options_of(const std::string& url, size_t position) {
  // libpq's own message would repeat the URL.
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> given{
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree};
  if (!given)
    throw failure{
        failure::cause::other,
        fmt::format("endpoint {} is not a URL that libpq reads; check its options", position)};
  // The empty ones keep PGHOST and its like from leading to another database than the URL's.
  std::map<std::string, std::string> all{
      {"host", ""},
      {"hostaddr", ""},
      {"port", ""},
      {"dbname", ""},
      {"options", ""},
      {"application_name", "graph-os"},
      {"gssencmode", "disable"},
      {"connect_timeout", "5"},
      {"keepalives_idle", "5"},
      {"keepalives_interval", "2"},
      {"keepalives_count", "3"},
      {"tcp_user_timeout", "10000"},
  };
  for (const auto* option = given.get(); option->keyword != nullptr; ++option)
    if (option->val != nullptr)
      all[option->keyword] = option->val;
  const bool local = on_this_machine(all["host"]) && on_this_machine(all["hostaddr"]);
  all.try_emplace("sslmode", local ? "prefer" : "verify-full");
  all["target_session_attrs"] = "read-write";
  all["client_encoding"] = "UTF8";
  return all;
}

std::string connection_string(const std::map<std::string, std::string>& options) {
  std::string text;
  for (const auto& [name, value] : options) {
    text.append(name).append("='");
    for (const char letter : value)
      text.append(letter == '\'' || letter == '\\' ? "\\" : "").append(1, letter);
    text += "' ";
  }
  return text;
}

std::string why_refused(const PGconn* link) {
  std::string why = without_names(PQerrorMessage(link));
  if (why.contains("password"))
    return why + " (see GRAPH_SERVICE_PASSWORD_REF)";
  if (why.contains("does not match host name"))
    return why + " (the URL must name the host as its certificate does)";
  if (why.contains("SSL") || why.contains("certificate"))
    return why + " (give the URL sslrootcert=FILE, or on a trusted network sslmode=disable)";
  return why;
}

} // namespace

endpoints::endpoints(const std::vector<std::string>& urls, password_source password)
    : password_{std::move(password)}, changes_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)} {
  if (!changes_)
    throw failure{failure::cause::other, system_error().message};
  for (const auto& url : urls)
    servers_.push_back(options_of(url, servers_.size() + 1));
}

expected<std::unique_ptr<session>> endpoints::connect_to(size_t server,
                                                         const std::string& password) const {
  options wanted = servers_[server];
  if (!password.empty())
    wanted["password"] = password;
  link_ptr link{PQconnectdb(connection_string(wanted).c_str()), PQfinish};
  if (PQstatus(link.get()) != CONNECTION_OK)
    return fail(error{why_refused(link.get())});
  if (PQserverVersion(link.get()) < oldest_version * 10'000)
    return fail("it is older than PostgreSQL {}", oldest_version);
  const char* stated = PQparameterStatus(link.get(), "server_encoding");
  if (const std::string_view encoding = stated != nullptr ? stated : "unknown";
      encoding != "UTF8" && encoding != "SQL_ASCII")
    return fail("the database's encoding is {}; make one with ENCODING 'UTF8'", encoding);
  return attempt([&] {
    auto made = std::make_unique<session>(std::move(link), server);
    made->script(session_settings, {});
    return made;
  });
}

std::unique_ptr<session> endpoints::connect() {
  const auto password = password_ ? password_() : std::string{};
  if (!password)
    throw failure{failure::cause::other, "GRAPH_SERVICE_PASSWORD_REF: " + password.error().message};
  std::vector<size_t> order(servers_.size());
  std::iota(order.begin(), order.end(), 0);
  // A former primary that comes back must not draw some of the writes to itself.
  std::stable_partition(order.begin(), order.end(),
                        [now = in_use_.load()](size_t one) { return one == now; });
  std::string reasons;
  for (const size_t server : order) {
    auto made = connect_to(server, *password);
    if (made && in_use_.exchange(server) != server) {
      log::warning("PostgreSQL: endpoint {} is now in use{}", server + 1, reasons);
      tell_of_change();
    }
    if (made)
      return std::move(*made);
    reasons += fmt::format("; endpoint {}: {}", server + 1, made.error().message);
  }
  throw failure{failure::cause::other, "no connection to PostgreSQL" + reasons};
}

void endpoints::await_change(int socket, std::optional<std::chrono::milliseconds> most) const {
  std::array watched{pollfd{socket, POLLRDHUP, 0}, pollfd{changes_.get(), POLLIN, 0}};
  ::poll(watched.data(), watched.size(), most ? static_cast<int>(most->count()) : -1);
  eventfd_t told = 0;
  ::eventfd_read(changes_.get(), &told);
}

void endpoints::tell_of_change() const {
  ::eventfd_write(changes_.get(), 1);
}

} // namespace graph_os::storage::postgresql
