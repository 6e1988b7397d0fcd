#include "partitiond/client/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "partitiond/base/error.h"

namespace partitiond::client {
namespace {

// One being sent, one with the server and one being merged.
constexpr std::size_t kLanes = 3;

absl::Status InBatch(const absl::Status& status, std::size_t index) {
  absl::Status placed(status.code(),
                      fmt::format("batch {}: {}", index, std::string(status.message())));
  status.ForEachPayload(
      [&](absl::string_view key, const absl::Cord& value) { placed.SetPayload(key, value); });
  return placed;
}

std::int64_t NowNanos() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::nanoseconds(std::chrono::floor<std::chrono::microseconds>(now)).count();
}

bool HasNow(const Batch& batch) {
  const auto* message = std::get_if<std::reference_wrapper<const v1::Batch>>(&batch);
  return batch.context.now_nanos ||
         (message != nullptr && message->get().context().has_now_nanos());
}

// Clearing a field would keep its memory.
void DropMergedFields(v1::PartitionResult& result) {
  if (result.has_packed_groups())
    std::string().swap(*result.mutable_packed_groups()->mutable_rows());
  for (v1::Group& group : *result.mutable_groups())
    google::protobuf::RepeatedField<std::uint32_t>().Swap(group.mutable_rows());
  result.clear_sort_keys();
}

}  // namespace

absl::StatusOr<PartitionedTable> PartitionTable(const Client& client, const v1::Spec& spec,
                                                std::span<const Batch> batches,
                                                v1::PartitionOptions options) {
  if (options.has_locations()) {
    return Error(Reason::kInvalidRequest,
                 "a table cannot have locations, since its batches would share file names");
  }
  if (spec.order().kind() != v1::ORDER_KIND_UNSPECIFIED) options.set_sort_keys(true);
  const std::int64_t now = NowNanos();
  PartitionedTable table;
  table.merger.ExpectBatches(batches.size());
  absl::Status failure;
  std::mutex mutex;
  std::condition_variable merged;

  const auto run_lane = [&](std::size_t first) {
    for (std::size_t index = first; index < batches.size(); index += kLanes) {
      Batch batch = batches[index];
      if (!HasNow(batch)) batch.context.now_nanos = now;
      absl::StatusOr<v1::PartitionResult> result = client.Partition(spec, batch, options);
      std::unique_lock lock(mutex);
      merged.wait(lock, [&] { return table.results.size() == index || !failure.ok(); });
      if (!failure.ok()) return;
      const absl::Status status = result.ok() ? table.merger.Add(*result) : result.status();
      merged.notify_all();
      if (!status.ok()) {
        failure = InBatch(status, index);
        return;
      }
      DropMergedFields(table.results.emplace_back(*std::move(result)));
    }
  };
  {
    std::vector<std::jthread> lanes;
    for (std::size_t lane = 1; lane < std::min(kLanes, batches.size()); ++lane)
      lanes.emplace_back(run_lane, lane);
    run_lane(0);
  }
  PARTITIOND_RETURN_IF_ERROR(failure);
  return table;
}

}  // namespace partitiond::client
