#include <condition_variable>
#include <utility>

#include "actors/fleet/fleet.hpp"
#include "config/base/files.hpp"
#include "tools/graph-os/setup/commands.hpp"
#include "transports/upstream/http/opener.hpp"
#include "transports/upstream/pipe/pipe.hpp"

namespace graph_os::setup {
namespace {

std::shared_ptr<const fleet_state> settled_state(const running_fleet& fleet, duration patience) {
  // Shared, since a watcher may still be running when the watch has ended.
  auto signal = std::make_shared<std::pair<std::mutex, std::condition_variable>>();
  auto watching = fleet.state.watch([signal] {
    std::scoped_lock lock{signal->first};
    signal->second.notify_all();
  });
  std::unique_lock lock{signal->first};
  signal->second.wait_for(lock, patience, [&] {
    return std::ranges::none_of(*fleet.state.get(), &fleet_member::starting);
  });
  return fleet.state.get();
}

} // namespace

std::vector<doctor::probed_child> probe_fleet(const config::settings& values,
                                              config::secrets_ptr secrets,
                                              config::fleet_catalog catalog, duration patience) {
  cli::or_stop(upstream::start_reaper());
  // A listing cached by an earlier run would pass for a start.
  auto scratch = (std::filesystem::temp_directory_path() / "graph-os-XXXXXX").string();
  if (::mkdtemp(scratch.data()) == nullptr)
    throw cli::stop{cli::exit_code::failed, "no temporary folder: " + system_error().message};
  auto trial = values;
  trial.state_folder = scratch;

  // Never destroyed, so that the command does not wait for a slow provider.
  static auto* system = new runtime{1};
  auto fleet = start_fleet(*system, trial, std::move(catalog),
                           {.secrets = secrets,
                            .open_stdio = upstream::pipe_opener(*system),
                            .open_remote = upstream::http::make_opener(*system, trial, secrets),
                            .follows_catalog_file = false});
  auto state = settled_state(fleet, patience);
  std::vector<doctor::probed_child> children;
  for (const auto& member : *state) {
    auto& child = children.emplace_back(doctor::probed_child{member.entry->name});
    if (!member.listing)
      child.failure = member.problem.empty() ? "it did not answer in time" : member.problem;
    else
      for (const auto& tool : member.listing->tools)
        child.tools.emplace_back(tool.text());
  }
  std::ignore =
      wait_for<void>([&](answer<void> done) { fleet.actor.send(stop_fleet{std::move(done)}); });
  std::error_code ignored;
  std::filesystem::remove_all(scratch, ignored);
  return children;
}

} // namespace graph_os::setup
