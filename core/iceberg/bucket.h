#pragma once

#include <cstdint>

#include "partitiond/column/column.h"

namespace partitiond::iceberg {

// The specification's "Bucket Transform Details", with the hash of its Appendix B.
Column Bucket(const Column& source, std::int32_t buckets);

}  // namespace partitiond::iceberg
