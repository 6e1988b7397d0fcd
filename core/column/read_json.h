#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string_view>

#include "partitiond/column/input.h"

namespace partitiond {

absl::StatusOr<InputBatch> ReadJsonLines(std::string_view lines, const ReadContext& context);

// One value in Iceberg's JSON single-value form, as a column of one row.
std::optional<Column> ReadJsonValue(std::string_view json, const Type& type);

}  // namespace partitiond
