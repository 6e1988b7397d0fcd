#pragma once

#include <filesystem>
#include <optional>

namespace partitiond::server {

// The tightest CPU quota of this process's cgroup (v1 or v2) and its ancestors, rounded up to whole
// processors. `root` stands for "/".
std::optional<unsigned> CgroupCpuLimit(const std::filesystem::path& root);

// The processors that this process may run on, or its quota if that is less.
unsigned AvailableCpus();

}  // namespace partitiond::server
