#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "partitiond/base/array.h"
#include "partitiond/column/column.h"

namespace partitiond {

// A number for each row, below `count`, that is equal exactly for equal rows.
struct Codes {
  Vector<std::uint32_t> of_row;
  std::uint64_t count = 1;
};

// Codes for the tuples of `columns`. `count` is within a small multiple of the rows, so that codes
// can index a table.
Codes EncodeRows(std::span<const Column> columns, std::size_t row_count);

}  // namespace partitiond
