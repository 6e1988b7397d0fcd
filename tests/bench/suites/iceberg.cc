// Our C++ contenders in iceberg.py.

#include <optional>
#include <span>
#include <string_view>

#include "answers.h"
#include "partitiond/client/client.h"
#include "partitiond/client/packed_view.h"
#include "partitiond/client/spec.h"
#include "partitiond/kernels/divide.h"
#include "partitiond/kernels/hash.h"
#include "partitiond/plan/plan.h"
#include "worker.h"

namespace partitiond::bench {
namespace {

constexpr std::int32_t kBuckets = 16;
constexpr const char* kColumns = "id long not null, ts timestamptz not null";
constexpr const char* kPartitionBy = "day(ts), bucket(16, id)";

class BucketLongs : public Job {
 public:
  explicit BucketLongs(const Setting& setting)
      : ids_(ReadValues<std::int64_t>(setting.data / "id")), buckets_(ids_.size()) {}

  void Run() override {
    kernels::HashLongs(ids_, 0, buckets_);
    kernels::ModuloOfLow31Bits(buckets_, kBuckets);
  }
  std::vector<std::int32_t> Answer() const override { return {buckets_.begin(), buckets_.end()}; }

 private:
  std::vector<std::int64_t> ids_;
  std::vector<std::uint32_t> buckets_;
};

class BucketStrings : public Job {
 public:
  explicit BucketStrings(const Setting& setting)
      : text_(ReadValues<char>(setting.data / "text")),
        offsets_(ReadValues<std::uint32_t>(setting.data / "offsets")),
        buckets_(offsets_.size() - 1) {}

  void Run() override {
    const std::span offsets(offsets_);
    kernels::HashBytes(
        {.data = text_, .begins = offsets.first(buckets_.size()), .ends = offsets.subspan(1)}, 0,
        buckets_);
    kernels::ModuloOfLow31Bits(buckets_, kBuckets);
  }
  std::vector<std::int32_t> Answer() const override { return {buckets_.begin(), buckets_.end()}; }

 private:
  std::vector<char> text_;
  std::vector<std::uint32_t> offsets_;
  std::vector<std::uint32_t> buckets_;
};

class PartitionInCore : public Job {
 public:
  explicit PartitionInCore(const Setting& setting)
      : ids_(ReadValues<char>(setting.data / "id")),
        timestamps_(ReadValues<char>(setting.data / "ts")),
        batch_(ColumnBatch{.columns = {View("id", "l", ids_), View("ts", "tsu:UTC", timestamps_)}}),
        plan_(ValueOrThrow(Plan::Compile(ShortForm{kColumns, kPartitionBy}))) {}

  void Run() override { result_ = ValueOrThrow(plan_->Partition(batch_, {})); }

  std::vector<std::int32_t> Answer() const override {
    return FlattenGroups(result_->tuples[0], result_->tuples[1], result_->groups);
  }

 private:
  static ArrowView View(std::string_view name, std::string_view format,
                        const std::vector<char>& longs) {
    return {.name = name,
            .format = format,
            .length = longs.size() / sizeof(std::int64_t),
            .buffers = {{}, {longs.data(), longs.size()}}};
  }

  std::vector<char> ids_;
  std::vector<char> timestamps_;
  Batch batch_;
  std::shared_ptr<const Plan> plan_;
  std::optional<PartitionResult> result_;
};

// One unary call a batch, each awaited before the next is sent.
class PartitionOverGrpc : public Job {
 public:
  explicit PartitionOverGrpc(const Setting& setting)
      : ids_(ReadValues<std::int64_t>(setting.data / "id")),
        timestamps_(ReadValues<std::int64_t>(setting.data / "ts")),
        client_(ValueOrThrow(client::Client::Connect(setting.server))) {
    options_.set_packed(true);
  }

  void Run() override {
    const std::vector columns = {client::LongColumn("id", ids_),
                                 client::TimestamptzColumn("ts", timestamps_)};
    result_ = ValueOrThrow(client_.Partition(spec_, columns, options_));
    groups_ = ValueOrThrow(client::PackedView::Of(result_));
  }

  std::vector<std::int32_t> Answer() const override {
    const auto& tuples = result_.packed_groups().partitions();
    return FlattenGroups(tuples[0].arrow(), tuples[1].arrow(), *groups_);
  }

 private:
  std::vector<std::int64_t> ids_;
  std::vector<std::int64_t> timestamps_;
  client::Client client_;
  v1::Spec spec_ = client::ShortFormSpec(kColumns, kPartitionBy);
  v1::PartitionOptions options_;
  v1::PartitionResult result_;
  std::optional<client::PackedView> groups_;
};

}  // namespace

Jobs IcebergJobs() {
  return {{"iceberg-bucket-longs", Make<BucketLongs>},
          {"iceberg-bucket-strings", Make<BucketStrings>},
          {"iceberg-partition", Make<PartitionInCore>},
          {"iceberg-partition-grpc", Make<PartitionOverGrpc>}};
}

}  // namespace partitiond::bench
