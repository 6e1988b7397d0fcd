#include "partitiond/kernels/target.h"

#include "absl/strings/match.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "partitiond/kernels/target.cc"
#include "hwy/foreach_target.h"
// What follows is compiled once for each target.
#include "partitiond/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace partitiond::kernels::HWY_NAMESPACE {

std::int64_t RunningTarget() { return HWY_TARGET; }

}  // namespace partitiond::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partitiond::kernels {
namespace {

// Detected only once, because detection makes Highway choose the best target again.
const std::vector<std::int64_t>& Targets() {
  static const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

}  // namespace

std::vector<std::string> AvailableTargets() {
  std::vector<std::string> names;
  for (const std::int64_t target : Targets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

HWY_EXPORT(RunningTarget);
std::string CurrentTarget() { return hwy::TargetName(HWY_DYNAMIC_DISPATCH(RunningTarget)()); }

bool UseTarget(std::string_view name) {
  for (const std::int64_t target : Targets()) {
    if (absl::EqualsIgnoreCase(hwy::TargetName(target), {name.data(), name.size()})) {
      hwy::GetChosenTarget().Update(target);
      return true;
    }
  }
  return false;
}

}  // namespace partitiond::kernels
#endif
