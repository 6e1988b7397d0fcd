#pragma once

#include <cstdint>

#include "partitiond/column/column.h"

namespace partitiond::iceberg {

// The specification's "Truncate Transform Details".
Column Truncate(const Column& source, std::int32_t width, const RejectRow& reject);

}  // namespace partitiond::iceberg
