#pragma once

#include <cstdint>

#include "partitiond/column/column.h"

namespace partitiond::iceberg {

// The hash of the specification's Appendix B, for each row.
Vector<std::uint32_t> BucketHashes(const Column& source);

// The specification's "Bucket Transform Details".
Column Bucket(const Column& source, std::int32_t buckets);

}  // namespace partitiond::iceberg
