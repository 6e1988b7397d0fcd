#include "partitiond/kernels/sort.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>

namespace partitiond::kernels {

void Sort(std::span<std::uint64_t> values) {
  // Below this, setting up the vector sort costs more than it saves.
  constexpr std::size_t kFewest = 12;
  if (values.size() < kFewest) {
    std::ranges::sort(values);
  } else {
    hwy::Sorter()(values.data(), values.size(), hwy::SortAscending());
  }
}

}  // namespace partitiond::kernels
