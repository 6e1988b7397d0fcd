#pragma once

#include <string>
#include <string_view>
#include <vector>

// Which instruction set the kernels use. The best that the processor has is chosen at run time.
namespace partitiond::kernels {

// Highway's names for the targets that this build has and this processor runs, best first.
std::vector<std::string> AvailableTargets();

std::string CurrentTarget();

// Makes the kernels use that target, named in any letter case. Returns false if it is not
// available. No kernel may be running.
bool UseTarget(std::string_view name);

}  // namespace partitiond::kernels
