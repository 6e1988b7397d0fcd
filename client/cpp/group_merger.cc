#include "partitiond/client/group_merger.h"

#include "partitiond/base/error.h"
#include "partitiond/client/packed_view.h"

namespace partitiond::client {

absl::Status GroupMerger::Add(const v1::PartitionResult& result) {
  if (result.has_packed_groups()) {
    PARTITIOND_ASSIGN_OR_RETURN(const PackedView view, PackedView::Of(result));
    for (std::size_t i = 0; i < view.size(); ++i) Merge(i, view.key(i), view.path(i), view.rows(i));
  }
  for (int i = 0; i < result.groups_size(); ++i) {
    const v1::Group& group = result.groups(i);
    const std::span rows(group.rows().data(), group.rows().size());
    MergedGroup& merged = Merge(i, group.key(), group.path(), rows);
    if (merged.partition.empty()) {
      merged.partition.assign(group.partition().begin(), group.partition().end());
    }
  }
  ++batch_count_;
  row_count_ += result.row_count();
  return absl::OkStatus();
}

MergedGroup& GroupMerger::Merge(std::size_t position, std::string_view key, std::string_view path,
                                std::span<const std::uint32_t> rows) {
  auto found = by_key_.find(key);
  if (found == by_key_.end()) {
    groups_.push_back({.key = std::string(key),
                       .path = std::string(path),
                       .first_batch = batch_count_,
                       .first_position = position});
    found = by_key_.emplace(groups_.back().key, &groups_.back()).first;
  }
  MergedGroup& group = *found->second;
  group.row_count += rows.size();
  if (keep_ == Keep::kRows) {
    for (const std::uint32_t row : rows) group.rows.push_back(row_count_ + row);
  }
  return group;
}

}  // namespace partitiond::client
