#include <sched.h>
#include <algorithm>
#include <cmath>
#include <sstream>

#include "config/base/files.hpp"
#include "config/base/text.hpp"
#include "config/settings/settings.hpp"

namespace graph_os::config {
namespace {

/// Lowers `cpus` to what "QUOTA PERIOD" allows. No limit is spelled "max" or -1.
void apply_quota(const std::string& quota_and_period, size_t& cpus) {
  double quota = 0;
  double period = 0;
  if (std::istringstream{quota_and_period} >> quota >> period && quota > 0 && period > 0)
    cpus = std::min(cpus, static_cast<size_t>(std::ceil(quota / period)));
}

} // namespace

size_t usable_cpus() {
  cpu_set_t allowed;
  size_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  auto read = [](const std::filesystem::path& file) { return read_file(file).value_or(""); };

  std::filesystem::path group = "/sys/fs/cgroup";
  apply_quota(read(group / "cpu/cpu.cfs_quota_us") + read(group / "cpu/cpu.cfs_period_us"), cpus);
  apply_quota(read(group / "cpu.max"), cpus);
  // In cgroup v2, any group on the way down to ours may set the limit.
  auto memberships = read("/proc/self/cgroup");
  for (auto line : split(memberships, "\n"))
    if (line.starts_with("0::"))
      for (auto name : split(line.substr(3), "/"))
        apply_quota(read((group /= name) / "cpu.max"), cpus);
  return cpus;
}

} // namespace graph_os::config
