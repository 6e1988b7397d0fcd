#pragma once

#include <cstddef>
#include <span>

#include "partitiond/column/column.h"
#include "partitiond/layout/groups.h"

namespace partitiond {

// Values compare as in column/order.h. Descending does not move the nulls.
struct SortColumn {
  Column values;
  bool descending = false;
  bool nulls_first = true;
};

// Orders the rows within each group by the first column, then by the next, stably.
void SortGroups(std::span<const SortColumn> columns, Groups& groups);

// For each row, bytes that compare as SortGroups compares the rows, whatever batch they are in.
Column SortKeys(std::span<const SortColumn> columns, std::size_t row_count);

}  // namespace partitiond
