#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string_view>

#include "partitiond/plan/plan.h"

namespace partitiond {

absl::StatusOr<std::shared_ptr<const Plan>> CompilePaimon(std::string_view schema_json,
                                                          const RowOrder& order,
                                                          const Derivation& derivation,
                                                          const Limits& limits);

}  // namespace partitiond
