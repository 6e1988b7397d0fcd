// Our C++ contenders in sort.py.

#include <optional>
#include <string_view>

#include "partitiond/plan/plan.h"
#include "worker.h"

namespace partitiond::bench {
namespace {

class SortInCore : public Job {
 public:
  SortInCore(const Setting& setting, std::string_view sort_by)
      : ids_(ReadValues<char>(setting.data / "id")),
        timestamps_(ReadValues<char>(setting.data / "ts")),
        kinds_(ReadValues<char>(setting.data / "kind")),
        offsets_(ReadValues<char>(setting.data / "offsets")),
        text_(ReadValues<char>(setting.data / "text")),
        batch_(ColumnBatch{.columns = {View("id", "l", {{}, Bytes(ids_)}),
                                       View("ts", "tsu:UTC", {{}, Bytes(timestamps_)}),
                                       View("kind", "i", {{}, Bytes(kinds_)}),
                                       View("text", "u", {{}, Bytes(offsets_), Bytes(text_)})}}),
        plan_(ValueOrThrow(
            Plan::Compile({ShortForm{"id long, ts timestamptz, kind int, text string", "", sort_by},
                           {.kind = RowOrder::Kind::kTable}}))) {}

  void Run() override { result_ = ValueOrThrow(plan_->Partition(batch_, {})); }

  std::vector<std::int32_t> Answer() const override {
    const auto rows = result_->groups.RowsOf(0);
    return {rows.begin(), rows.end()};
  }

 private:
  using Buffers = decltype(ArrowView::buffers);

  static Buffers::value_type Bytes(const std::vector<char>& bytes) {
    return {bytes.data(), bytes.size()};
  }

  ArrowView View(std::string_view name, std::string_view format, Buffers buffers) const {
    return {.name = name,
            .format = format,
            .length = ids_.size() / sizeof(std::int64_t),
            .buffers = std::move(buffers)};
  }

  std::vector<char> ids_;
  std::vector<char> timestamps_;
  std::vector<char> kinds_;
  std::vector<char> offsets_;
  std::vector<char> text_;
  Batch batch_;
  std::shared_ptr<const Plan> plan_;
  std::optional<PartitionResult> result_;
};

Jobs::mapped_type SortBy(std::string_view order) {
  return [order](const Setting& setting) { return std::make_unique<SortInCore>(setting, order); };
}

}  // namespace

Jobs SortJobs() {
  return {{"sort-long", SortBy("id")},
          {"sort-string", SortBy("text")},
          {"sort-two-keys", SortBy("kind, ts desc")}};
}

}  // namespace partitiond::bench
