#pragma once

#include <algorithm>
#include <cstddef>

#include "partitiond/base/work.h"

namespace partitiond {

// A batch's rows cut into runs that two threads can share. There is just one run unless a thread
// may be spare and each run gets `least_rows`, which should take some tens of microseconds.
class RowRuns {
 public:
  RowRuns(std::size_t rows, std::size_t least_rows) : rows_(rows) {
    constexpr std::size_t kMostRuns = 8;
    if (rows >= 2 * least_rows && WorkScope::CanShare())
      size_ = std::min(rows / least_rows, kMostRuns);
  }

  std::size_t size() const { return size_; }

  // Calls `work(run, first_row, row_count)` for each run, in any order and on either thread.
  template <class Work>
  void Share(const Work& work) const {
    WorkScope::Share(size_, [&](std::size_t run) {
      const std::size_t first = rows_ * run / size_;
      work(run, first, (rows_ * (run + 1) / size_) - first);
    });
  }

 private:
  std::size_t rows_;
  std::size_t size_ = 1;
};

}  // namespace partitiond
