#pragma once

#include <cstddef>
#include <span>

#include "partitiond/column/column.h"
#include "partitiond/iceberg/partition_spec.h"

namespace partitiond::iceberg {

// The directory of each tuple, as Java's PartitionSpec.partitionToPath writes it. `tuples` has a
// column for each of the spec's fields.
Column PartitionPaths(const PartitionSpec& spec, std::span<const Column> tuples, std::size_t count);

}  // namespace partitiond::iceberg
