#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

// The library's own.
namespace partitiond::client {

// Merges the sorted runs of rows that several batches gave a group.
class RunMerger {
 public:
  // Row r's sort key lies in `keys` from `offsets[r]` up to `offsets[r + 1]`.
  RunMerger(std::string_view keys, std::span<const std::size_t> offsets)
      : keys_(keys), offsets_(offsets) {}

  // `starts` has the place of each run but the first. Rows that tie keep their order.
  void Merge(std::span<std::uint64_t> rows, std::span<const std::size_t> starts);

 private:
  // Eight bytes of a row's key, which settle most comparisons without a look at the key itself.
  struct Entry {
    std::uint64_t front;
    std::uint64_t row;
  };

  std::string_view KeyOf(std::uint64_t row) const;
  std::size_t SharedBytes(std::span<const std::uint64_t> rows) const;
  void MergeTwo(std::span<const Entry> early, std::span<const Entry> late, Entry* out) const;

  std::string_view keys_;
  std::span<const std::size_t> offsets_;
  std::vector<std::size_t> bounds_;  // of the runs
  std::vector<Entry> entries_;
  std::vector<Entry> merged_;
};

}  // namespace partitiond::client
