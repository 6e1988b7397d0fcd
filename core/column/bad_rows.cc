#include "partitiond/column/bad_rows.h"

#include <iterator>

namespace partitiond {

void BadRows::Add(std::size_t row, std::string_view column, std::string_view cause) {
  if (Contains(row)) return;
  if (row >= flags_.size()) flags_.resize(row + 1, 0);
  flags_[row] = 1;
  if (faults_.size() == kMaxFaults) {
    const auto last = std::prev(faults_.end());
    if (row > last->first) return;
    faults_.erase(last);
  }
  faults_.emplace(row, RowFault{.column = std::string(column), .cause = std::string(cause)});
}

Vector<std::uint32_t> BadRows::Rows() const {
  Vector<std::uint32_t> rows;
  for (std::uint32_t row = 0; row < flags_.size(); ++row) {
    if (flags_[row] != 0) rows.push_back(row);
  }
  return rows;
}

}  // namespace partitiond
