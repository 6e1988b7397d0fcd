#include "partitiond/column/input.h"

#include "partitiond/column/names.h"

namespace partitiond {

int PathStep::Fit(std::string_view given) const {
  if (given == name) return kExactFit;
  return !has_twin && SameButForCase(given, name) ? 1 : 0;
}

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
