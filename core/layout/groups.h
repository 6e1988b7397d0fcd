#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "partitiond/base/array.h"
#include "partitiond/column/bad_rows.h"
#include "partitiond/column/column.h"

namespace partitiond {

inline constexpr std::uint32_t kNoGroup = std::numeric_limits<std::uint32_t>::max();

// Rows arranged by group.
struct Groups {
  Vector<std::uint32_t> offsets;  // group g owns rows[offsets[g]] up to rows[offsets[g + 1]]
  Vector<std::uint32_t> rows;

  std::size_t size() const { return offsets.size() - 1; }
  std::span<const std::uint32_t> RowsOf(std::size_t group) const {
    return std::span(rows).subspan(offsets[group], offsets[group + 1] - offsets[group]);
  }
  // One row of each group: its first in the batch, until the groups are sorted.
  Vector<std::uint32_t> FirstRows() const;
  // The group of each of `row_count` rows, or kNoGroup.
  Vector<std::uint32_t> GroupIds(std::size_t row_count) const;
};

// Groups the rows that are equal in all `columns`, in time linear in rows. Groups come in order of
// first appearance, and rows ascend in each. Nulls are equal, NaNs are equal, and -0.0 is not 0.0.
Groups GroupRows(std::span<const Column> columns, std::size_t row_count, const BadRows& left_out);

// For each row, bytes that are equal exactly when GroupRows would put the rows together.
Column GroupKeys(std::span<const Column> columns, std::size_t row_count);

// The inverse: the columns, of those types, that GroupKeys made the keys from.
std::vector<Column> ColumnsOfKeys(std::span<const std::string_view> keys,
                                  std::span<const Type> types);

}  // namespace partitiond
