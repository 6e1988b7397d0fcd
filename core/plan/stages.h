#pragma once

#include <absl/status/statusor.h>

#include <span>

#include "partitiond/column/input.h"
#include "partitiond/plan/plan.h"

namespace partitiond {

// What every table format does once each row has its tuple: applies the bad-row policy, groups the
// rows, and fills all of the result but its paths and manifest bytes.
absl::StatusOr<PartitionResult> GroupBatch(InputBatch batch, std::span<const InputColumn> inputs,
                                           std::span<const Column> row_tuples,
                                           const PartitionOptions& options);

}  // namespace partitiond
