#include "partitiond/config/cpu_limit.h"

#include <absl/strings/str_split.h>
#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

namespace partitiond::server {
namespace {

namespace fs = std::filesystem;

// No quota is spelled "max" in v2 and -1 in v1.
std::optional<unsigned> QuotaOf(const fs::path& group) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<unsigned>((quota + period - 1) / period);
}

}  // namespace

std::optional<unsigned> CgroupCpuLimit(const fs::path& root) {
  std::optional<unsigned> limit;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // "id:controllers:path", with no controllers in v2.
    const std::vector<std::string> parts = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() != 3) continue;
    const bool is_v2 = parts[1].empty();
    if (!is_v2 && ("," + parts[1] + ",").find(",cpu,") == std::string::npos) continue;
    const fs::path mount = root / (is_v2 ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    // A container can have its own group mounted at the top, under a path that is the host's.
    for (fs::path group = fs::path(parts[2]).relative_path();; group = group.parent_path()) {
      const std::optional<unsigned> quota = QuotaOf(mount / group);
      if (quota && (!limit || *quota < *limit)) limit = quota;
      if (group.empty()) break;
    }
  }
  return limit;
}

unsigned AvailableCpus() {
  cpu_set_t allowed;
  const unsigned cpus = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                            ? CPU_COUNT(&allowed)
                            : std::max(1U, std::thread::hardware_concurrency());
  return std::min(cpus, CgroupCpuLimit("/").value_or(cpus));
}

}  // namespace partitiond::server
