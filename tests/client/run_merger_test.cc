#include "partitiond/client/run_merger.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <string>

namespace partitiond::client {
namespace {

// Few letters and many sizes give ties, prefixes of one another, and long shared fronts.
TEST(RunMerger, GivesWhatAStableSortDoes) {
  std::mt19937 random(7);
  for (int round = 0; round < 500; ++round) {
    const std::string shared(random() % 12, 'k');
    std::vector<std::string> keys(1 + (random() % 200), shared);
    std::string joined;
    std::vector<std::size_t> offsets = {0};
    for (std::string& key : keys) {
      key.append(random() % 2 * 8, '\0');
      for (auto size = random() % 5; size > 0; --size)
        key += std::string_view("\0a\xff", 3)[random() % 3];
      joined += key;
      offsets.push_back(joined.size());
    }
    const auto key_of = [&](std::uint64_t row) { return keys[row]; };
    std::vector<std::uint64_t> rows(keys.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::vector<std::uint64_t> expected = rows;
    std::ranges::stable_sort(expected, {}, key_of);

    std::vector<std::size_t> starts;
    for (std::size_t start = 0; start < rows.size();) {
      const std::size_t end = std::min<std::size_t>(start + 1 + (random() % 40), rows.size());
      std::ranges::stable_sort(std::span(rows).subspan(start, end - start), {}, key_of);
      if (start > 0) starts.push_back(start);
      start = end;
    }
    RunMerger(joined, offsets).Merge(rows, starts);
    ASSERT_EQ(rows, expected) << "round " << round;
  }
}

}  // namespace
}  // namespace partitiond::client
