#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "partitiond/v1/result.pb.h"

namespace partitiond::client {

// The rows of several batches that share one partition tuple.
struct MergedGroup {
  std::string key;
  std::string path;
  // Empty if the group came from a packed result, which has its tuples as columns: there it is
  // entry `first_position` of batch number `first_batch`.
  std::vector<v1::PartitionValue> partition;
  std::size_t first_batch = 0;
  std::size_t first_position = 0;
  std::uint64_t row_count = 0;
  // Ascending, counted from the start of the first batch.
  std::vector<std::uint64_t> rows;
};

// Joins the results, plain or packed, of consecutive batches under one spec.
class GroupMerger {
 public:
  // With kCounts, `MergedGroup::rows` stays empty and memory does not grow with the rows.
  enum class Keep : std::uint8_t { kRows, kCounts };

  explicit GroupMerger(Keep keep = Keep::kRows) : keep_(keep) {}
  GroupMerger(GroupMerger&&) noexcept = default;
  GroupMerger& operator=(GroupMerger&&) noexcept = default;

  absl::Status Add(const v1::PartitionResult& result);

  // In order of first appearance.
  const std::deque<MergedGroup>& groups() const { return groups_; }
  // The rows of all batches so far, bad ones included.
  std::uint64_t row_count() const { return row_count_; }

 private:
  MergedGroup& Merge(std::size_t position, std::string_view key, std::string_view path,
                     std::span<const std::uint32_t> rows);

  Keep keep_;
  std::size_t batch_count_ = 0;
  std::uint64_t row_count_ = 0;
  std::deque<MergedGroup> groups_;  // a deque, since `by_key_` points into it
  std::unordered_map<std::string_view, MergedGroup*> by_key_;
};

}  // namespace partitiond::client
