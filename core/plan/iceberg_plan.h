#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "partitiond/iceberg/definition.h"
#include "partitiond/plan/plan.h"

namespace partitiond {

absl::StatusOr<std::shared_ptr<const Plan>> CompileIceberg(const iceberg::Definition& definition,
                                                           const RowOrder& order,
                                                           const Limits& limits);

}  // namespace partitiond
