#include "partitiond/expr/functions/date_zones.h"

#include <absl/base/call_once.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "partitiond/column/zone.h"
#include "partitiond/column/zone_names.h"

namespace partitiond::expr::dates {
namespace {

struct LazyZone {
  absl::once_flag loaded;
  std::optional<absl::TimeZone> zone;
};

}  // namespace

const absl::TimeZone* TakeZoneName(std::string_view& text) {
  static const std::vector<std::string> kNames = ZoneNames();
  static std::vector<LazyZone> zones(kNames.size());
  // A name that the text starts with also starts the last name that sorts no later than the text.
  for (std::string_view head = text; !head.empty();) {
    const auto after = std::upper_bound(kNames.begin(), kNames.end(), head);
    if (after == kNames.begin()) break;
    const std::string& name = *(after - 1);
    if (!head.starts_with(name)) {
      head = {head.begin(), std::ranges::mismatch(head, name).in1};
      continue;
    }
    LazyZone& entry = zones[after - 1 - kNames.begin()];
    absl::call_once(entry.loaded, [&] { entry.zone = LoadZone(name).value_or(std::nullopt); });
    if (!entry.zone) break;
    text.remove_prefix(name.size());
    return &*entry.zone;
  }
  return nullptr;
}

}  // namespace partitiond::expr::dates
