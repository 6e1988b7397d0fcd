#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "partitiond/iceberg/predicate.h"
#include "partitiond/iceberg/projection.h"

namespace partitiond::iceberg {

// The indexes of the tuples that pass a projected filter, by the rules of Iceberg's expressions
// specification. `tuples` has a column for each partition field.
Vector<std::uint32_t> MatchingTuples(const Predicate& filter, Strictness strictness,
                                     std::span<const Column> tuples, std::size_t count);

}  // namespace partitiond::iceberg
