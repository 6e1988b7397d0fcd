#pragma once

#include <absl/status/statusor.h>

#include "partitiond/column/batch.h"
#include "partitiond/column/input.h"

namespace partitiond {

absl::StatusOr<InputBatch> ReadColumns(const ColumnBatch& batch, const ReadContext& context);

}  // namespace partitiond
