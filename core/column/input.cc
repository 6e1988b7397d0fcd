#include "partitiond/column/input.h"

namespace partitiond {

std::vector<std::string> InputColumn::Names() const {
  std::vector<std::string> names;
  names.reserve(path.size());
  for (const PathStep& step : path) names.push_back(step.name);
  return names;
}

InputColumn::Fallback InputColumn::FallbackAt(std::size_t depth) const {
  for (const PathStep& step : std::span(path).subspan(depth)) {
    if (!step.has_default) return step.required ? Fallback::kRefuse : Fallback::kNull;
  }
  return Fallback::kDefault;
}

}  // namespace partitiond
