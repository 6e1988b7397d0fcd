#pragma once

#include <absl/time/time.h>

#include <optional>
#include <span>

#include "partitiond/paimon/row_hash.h"
#include "partitiond/paimon/table.h"

namespace partitiond::paimon {

// Whether Java's name for a partition of this type depends on the JVM's zone.
bool PathNeedsZone(const Table& table, const DataType& type);

// Rejects the values for which Java has no usable name. `zone` is set if the path needs one.
void CheckNameable(const Table& table, const KeyColumn& partition,
                   const std::optional<absl::TimeZone>& zone, const RejectRow& reject);

// The directory of each bucket of a partition, below the table's.
Column BucketPaths(const Table& table, std::span<const KeyColumn> partitions, const Column& buckets,
                   const std::optional<absl::TimeZone>& zone);

}  // namespace partitiond::paimon
