#include "tools/graph-os/service/serve.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <thread>

#include "actors/audit/meter.hpp"
#include "actors/audit/shipping/archive.hpp"
#include "tools/graph-os/service/service.hpp"
#include "tools/graph-os/service/signals.hpp"
#include "transports/http/http.hpp"
#include "transports/http/metrics/metrics.hpp"
#include "transports/http/replicas/replicas.hpp"
#include "transports/stdio/stdio.hpp"

namespace graph_os {
namespace {

using namespace std::chrono_literals;

/// The official client kills us 4 s after it closes our input, and Kubernetes 30 s after SIGTERM.
constexpr duration stdio_grace = 1s;
constexpr duration script_grace = 10min;
constexpr duration network_grace = 20s;

/// Puts a descriptor's flags back, since a terminal that is left non-blocking upsets the shell.
class restored_flags {
public:
  explicit restored_flags(int fd)
      : fd_{::fcntl(fd, F_DUPFD_CLOEXEC, 3)}, flags_{::fcntl(fd, F_GETFL)} {}
  ~restored_flags() { ::fcntl(fd_.get(), F_SETFL, flags_); }
  descriptor copy() const { return descriptor{::fcntl(fd_.get(), F_DUPFD_CLOEXEC, 3)}; }

private:
  descriptor fd_;
  int flags_;
};

/// Whether all input is there before a word was answered, as from a file or `printf ... |`.
bool is_scripted() {
  struct stat status{};
  pollfd input{STDIN_FILENO, POLLRDHUP, 0};
  return (::fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode)) ||
         ::poll(&input, 1, 0) == 1;
}

void serve_stdio(service& running, const stop_signal& stop) {
  restored_flags in{STDIN_FILENO}, out{STDOUT_FILENO};
  // Whatever a library prints must not land among the protocol's messages.
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  auto client = stdio::make_duplex(running.system(), in.copy(), out.copy(),
                                   running.settings.mcp_max_request_bytes);
  // A script waits for every answer, while a client that hangs up wants us gone.
  auto at_end = [stop, scripted = is_scripted()](const stdio::transport_actor& transport) {
    if (scripted)
      transport.send(stdio::drain{script_grace, [stop](const expected<void>&) { stop.raise(); }});
    else
      stop.raise();
  };
  auto transport =
      stdio::start_stdio(running.system(), running.settings, client, running.identity,
                         running.sessions->open(running.sessions->session_id()), at_end);
  running.adopt_tasks();
  stop.wait();
  running.stop_tasks(stdio_grace / 2);
  wait_at_most(stdio_grace + 1s, [&](answer<void> done) {
    transport.send(stdio::drain{stdio_grace, std::move(done)});
  });
}

/// An engine that answers but takes no audit records refuses every write.
std::function<bool()> engine_check(const service& running) {
  if (!audit::is_shared(*running.engine))
    return nullptr;
  return [archive = std::make_shared<audit::archive>(running.engine), meter = running.audit.meter] {
    return archive->answers() && !meter->shipping.failing;
  };
}

http::route_list metrics_routes(const service& running) {
  return cli::or_stop(metrics::routes({running.system(), running.audit, running.fleet->actor,
                                       running.sessions->pool().size(), running.spans.counts},
                                      running.settings, running.secrets),
                      cli::exit_code::wrong_usage);
}

void serve_network(service& running, const stop_signal& stop) {
  auto sources = running.console_sources();
  auto pages = http::joined(
      {console::routes(sources), console::provider_routes(sources), metrics_routes(running)});
  auto replicas = http::replicas::start(running.system(), running.settings, running.engine,
                                        running.seal, running.sessions);
  auto listener = cli::or_stop(http::start_http(running.system(), running.settings,
                                                {.identity = running.identity,
                                                 .sessions = running.sessions,
                                                 .catalog = running.catalog->actor,
                                                 .approvals = running.approvals,
                                                 .audit_is_failing = running.audit.failing,
                                                 .engine_works = engine_check(running),
                                                 .more_routes = std::move(pages),
                                                 .replicas = std::move(replicas)}),
                               cli::exit_code::wrong_usage);
  running.console_url.set(std::make_shared<const std::string>(
      console::service_url(running.settings, listener->port())));
  running.adopt_tasks();
  stop.wait();
  std::jthread tasks_stopping{[&running] { running.stop_tasks(network_grace); }};
  wait_at_most(network_grace + 2s,
               [&](answer<void> done) { listener->drain(network_grace, std::move(done)); });
}

cli::exit_code serve(const cli::arguments& typed) {
  config::string_map flags;
  for (const auto& [flag, setting] :
       {std::pair{"--transport", "MCP_TRANSPORT"}, {"--host", "MCP_HOST"}, {"--port", "MCP_PORT"}})
    if (typed.has(flag))
      flags[setting] = typed.get(flag);
  auto settings = cli::load_settings(flags);
  bool local = settings.mcp_transport == config::transport::stdio;
  if (local && (typed.has("--host") || typed.has("--port")))
    log::warning(
        "this serves stdio; --host and --port count only with --transport streamable-http");
  std::optional<scope_set> most;
  if (typed.has("--scope")) {
    if (!local)
      throw cli::stop{cli::exit_code::wrong_usage,
                      "--scope is for stdio; over HTTP each caller's token has its scopes"};
    most = cli::or_stop(config::parse_scopes(typed.get("--scope")), cli::exit_code::wrong_usage);
  }
  service running{std::move(settings), most};
  stop_signal stop{running.system(),
                   [fleet = running.fleet->actor] { fleet.send(reload_fleet{}); }};
  (local ? serve_stdio : serve_network)(running, stop);
  return cli::exit_code::fine;
}

} // namespace

cli::command serve_command() {
  return {.name = "graph-os",
          .help =
              "One governed MCP gateway between an agent and its tools. Without a subcommand, it "
              "serves.",
          .options = {{"--transport", "stdio (the default) or streamable-http"},
                      {"--host", "The address to listen on"},
                      {"--port", "The port to listen on; 0 picks a free one"},
                      {"--scope", "Narrow the local client to these scopes, such as read,file"}},
          .run = serve};
}

} // namespace graph_os
