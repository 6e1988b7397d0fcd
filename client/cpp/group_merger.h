#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/status.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "partitiond/v1/result.pb.h"

namespace partitiond::client {

// The rows of several batches that share one partition tuple, and for Paimon one bucket.
struct MergedGroup {
  std::string key;
  std::string path;
  std::optional<std::int32_t> bucket;
  // Empty if the group came from a packed result, which has its tuples as columns: there it is
  // entry `first_position` of batch number `first_batch`.
  std::vector<v1::PartitionValue> partition;
  std::size_t first_batch = 0;
  std::size_t first_position = 0;
  std::uint64_t row_count = 0;
  // Counted from the start of the first batch. Ascending, unless the spec has an order. If the
  // results have `source_rows`, these count the rows to write.
  std::vector<std::uint64_t> rows;
};

// Joins the results, plain or packed, of consecutive batches under one spec. Under a spec with an
// order, ask for `PartitionOptions.sort_keys`, by which each group's rows are merged. Rows that tie
// keep the input's order. Without keys, a group's rows follow each other batch by batch.
class GroupMerger {
 public:
  // With kCounts, `MergedGroup::rows` stays empty and memory does not grow with the rows.
  enum class Keep : std::uint8_t { kRows, kCounts };

  explicit GroupMerger(Keep keep = Keep::kRows) : keep_(keep) {}
  GroupMerger(GroupMerger&&) noexcept = default;
  GroupMerger& operator=(GroupMerger&&) noexcept = default;

  // Saves copying: each group then grows at once to the size that its rows so far suggest.
  void ExpectBatches(std::size_t count) { expected_batches_ = count; }
  absl::Status Add(const v1::PartitionResult& result);

  // In order of first appearance. Merges the sorted rows that were added since the last call.
  const std::deque<MergedGroup>& groups();
  std::size_t group_count() const { return groups_.size(); }
  // The rows of all batches so far, bad ones included.
  std::uint64_t row_count() const { return row_count_; }
  // For each row to write, the row that it is made from, counted from the start of the first batch.
  // Empty with kCounts, or if the results have no `source_rows`.
  const std::vector<std::uint64_t>& source_rows() const { return source_rows_; }

 private:
  // With its hash at hand, the table grows and probes without reading the keys of other groups.
  struct Key {
    explicit Key(std::string_view key) : hash(std::hash<std::string_view>()(key)), bytes(key) {}
    bool operator==(const Key&) const = default;
    template <class State>
    friend State AbslHashValue(State state, const Key& key) {
      return State::combine(std::move(state), key.hash);
    }

    std::size_t hash;
    std::string_view bytes;
  };

  bool has_sort_keys() const { return sort_key_offsets_.size() > 1; }
  absl::Status KeepSortKeys(const v1::PartitionResult& result);
  void Append(std::span<const std::uint32_t> rows, MergedGroup& group) const;
  MergedGroup& Merge(std::size_t position, std::string_view key, std::string_view path,
                     std::optional<std::int32_t> bucket, std::span<const std::uint32_t> rows);

  Keep keep_;
  std::size_t expected_batches_ = 0;
  std::size_t batch_count_ = 0;
  std::uint64_t row_count_ = 0;
  std::uint64_t rows_to_write_ = 0;
  std::vector<std::uint64_t> source_rows_;
  std::deque<MergedGroup> groups_;  // a deque, since `by_key_` points into it
  absl::flat_hash_map<Key, MergedGroup*> by_key_;
  std::string sort_keys_;  // of all rows, end to end
  std::vector<std::size_t> sort_key_offsets_ = {0};
  // For each group with more than one sorted run, where in its rows the later runs start.
  std::unordered_map<MergedGroup*, std::vector<std::size_t>> run_starts_;
};

}  // namespace partitiond::client
