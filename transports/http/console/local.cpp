#include "transports/http/console/local.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <mutex>

#include "config/base/crypto.hpp"
#include "config/base/files.hpp"
#include "transports/http/approvals_api.hpp"
#include "transports/http/console/api.hpp"
#include "transports/http/routing/router.hpp"

namespace graph_os::console {
namespace {

constexpr duration link_lifetime = std::chrono::minutes{10};

/// Holds `{"v": 1, "port": N}`, and counts only while a console holds its lock.
constexpr auto notice_file = "console.json";

std::string url_on(int64_t port) {
  return fmt::format("http://127.0.0.1:{}/console", port);
}

/// Trades a link for the one token that this console takes. Both live in memory alone.
class door final : public config::token_validator {
public:
  explicit door(caller person) : person_{std::make_shared<const caller>(std::move(person))} {}

  std::string new_code(instant now) {
    std::lock_guard lock{mutex_};
    lapses_ = now + link_lifetime;
    return code_ = random_id(32);
  }

  reply redeem(std::string_view code, instant now) {
    std::lock_guard lock{mutex_};
    if (now >= lapses_ || !same_secret(code, code_))
      return trouble(403,
                     "This link has been used or has lapsed. Press Enter in the terminal "
                     "where graph-os console runs for a new one.");
    lapses_ = {};
    return wire::writer{}.text("token", token_).finish();
  }

  caller_ptr cached(std::string_view token, timestamp) const override {
    return same_secret(token, token_) ? person_ : nullptr;
  }

  config::token_result verify(std::string_view, timestamp) override {
    return std::unexpected{config::token_error{config::token_error::kind::invalid,
                                               "open the link that graph-os console printed"}};
  }

  expected<void> refresh_keys(timestamp) override { return {}; }
  uint64_t signature_checks() const override { return 0; }

private:
  const caller_ptr person_;
  const std::string token_ = random_id(32);
  std::mutex mutex_;
  std::string code_;
  instant lapses_;
};

http::route_list link_routes(runtime& system, const std::shared_ptr<door>& entrance) {
  auto redeem = lane{system, 4}.route(
      "POST", "/console/sign-in", {}, [&system, entrance](const auto&, std::string_view body) {
        return entrance->redeem(wire::to_string(wire::object{body}["link"]), system.now());
      });
  redeem.access = http::open_to::own_pages;
  return {redeem, {"GET", redeem.path, redeem.access, [](const http::request& asked) {
                     asked.http->respond(200, R"({"local":true})");
                   }}};
}

/// Tells the processes that share the state folder where we are, unless another console does.
descriptor post_notice(const std::filesystem::path& state_folder, uint16_t port) {
  descriptor file{open((state_folder / notice_file).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)};
  if (!file || flock(file.get(), LOCK_EX | LOCK_NB) != 0 || ftruncate(file.get(), 0) != 0 ||
      !write_all(file.get(), fmt::format(R"({{"v":1,"port":{}}})", port)))
    return descriptor{};
  return file;
}

class running_console final : public local_console {
public:
  running_console(const sources& from, std::shared_ptr<door> entrance,
                  std::unique_ptr<http::server> listener)
      : system_{from.system},
        door_{std::move(entrance)},
        server_{std::move(listener)},
        notice_{post_notice(from.settings.state_folder, server_->port())} {}

  /// The code is in the fragment, which a browser sends to no one.
  std::string new_link() override {
    return fmt::format("{}#link/{}", url_on(server_->port()), door_->new_code(system_.now()));
  }

private:
  runtime& system_;
  std::shared_ptr<door> door_;
  std::unique_ptr<http::server> server_;
  descriptor notice_;
};

} // namespace

expected<std::unique_ptr<local_console>> start_local(const sources& from,
                                                     const approvals_actor& approvals,
                                                     caller person, uint16_t port) {
  // Whoever can open the state folder could read or change all that these scopes reach.
  person.local = true;
  person.scopes.add(scope::admin);
  person.scopes.add(scope::approve);
  person.expires = timestamp::max();
  auto entrance = std::make_shared<door>(std::move(person));
  // The defaults, so that no name or origin that a service allows reaches this listener.
  auto loopback = config::default_settings(from.settings.state_folder);
  auto router =
      http::make_router(from.system, loopback, http::site::from(loopback).value(), entrance,
                        http::joined({routes(from), http::approval_routes(from.system, approvals),
                                      link_routes(from.system, entrance)}));
  return http::start_server(from.system, {"127.0.0.1", port}, router)
      .transform([&](std::unique_ptr<http::server> listener) -> std::unique_ptr<local_console> {
        return std::make_unique<running_console>(from, entrance, std::move(listener));
      });
}

std::string running_local_url(const std::filesystem::path& state_folder) {
  descriptor file{open((state_folder / notice_file).c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file || flock(file.get(), LOCK_SH | LOCK_NB) == 0)
    return "";
  auto notice = read_all(file.get(), 256).value_or("");
  auto port = wire::to_integer(wire::object{notice}["port"]);
  return port ? url_on(*port) : "";
}

} // namespace graph_os::console
