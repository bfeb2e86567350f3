#include "tools/graph-os/service/desk.hpp"

#include "tools/graph-os/cli/command.hpp"
#include "tools/graph-os/service/service.hpp"
#include "transports/fetch/fetch.hpp"

namespace graph_os {

desk::desk() : settings{cli::load_settings()} {
  constexpr auto usage = cli::exit_code::wrong_usage;
  auto secrets = std::make_shared<const config::secrets>(settings, make_fetcher());
  auto identity =
      cli::or_stop(config::start_identity(settings, secrets, system.wall_time()), usage);
  caller = cli::or_stop(identity->current(system.wall_time()));
  engine = cli::or_stop(open_engine(settings), usage);
  log_ = cli::or_stop(start_audit(system, settings, *secrets, engine), usage);
  audit = log_.actor;
}

desk::~desk() {
  close_audit(log_);
}

void desk::record(audit_record line) const {
  line.caller = caller;
  line.channel = channel::terminal;
  auto shared = std::make_shared<const audit_record>(std::move(line));
  cli::or_stop(wait_for<void>(
      [&](answer<void> written) { audit.send(append_record{shared, true, std::move(written)}); }));
}

} // namespace graph_os
