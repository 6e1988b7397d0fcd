#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "partitiond/paimon/row_hash.h"
#include "partitiond/paimon/table.h"

namespace partitiond::paimon {

// Each row's bucket. `counts` has a positive number of buckets for each row, or one for all.
Column FixedBuckets(BucketFunction function, std::span<const KeyColumn> key, std::size_t row_count,
                    std::span<const std::int32_t> counts);

// Which of `writers` parallel writers takes a row, as Paimon's own sinks decide.
std::uint32_t WriterOfBucket(std::uint32_t partition_hash, std::int32_t bucket,
                             std::uint32_t writers);
std::uint32_t WriterOfPostponed(std::uint32_t partition_hash, std::uint32_t key_hash,
                                std::uint32_t writers);

}  // namespace partitiond::paimon
