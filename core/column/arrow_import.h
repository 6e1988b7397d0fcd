#pragma once

#include <absl/status/statusor.h>

#include <cstddef>

#include "partitiond/column/batch.h"
#include "partitiond/column/column.h"

namespace partitiond {

// Some of an array's rows, as a struct selects them from its children.
struct ArrowRows {
  const ArrowView& array;
  std::size_t first = 0;
  std::size_t count = 0;
};

// Which rows of a struct are null.
absl::StatusOr<Validity> ImportValidity(const ArrowRows& rows);

// Checks the lengths, offsets and indexes of a primitive array.
//
// The column has the nearest type to the array's, and borrows its buffers where it can. Its values
// (UTF-8, precision, times of day) are not yet checked: ConvertColumn does that. `wanted_scale`
// matters only to 256-bit decimals, which must shed digits here to fit.
absl::StatusOr<Column> ImportArrow(const ArrowRows& rows, int wanted_scale);

}  // namespace partitiond
