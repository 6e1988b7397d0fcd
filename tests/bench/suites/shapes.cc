// Our C++ contenders in shapes.py.

#include <simdjson.h>

#include <optional>

#include "arrow_files.h"
#include "partitiond/plan/plan.h"
#include "worker.h"

namespace partitiond::bench {
namespace {

template <bool kFromJson>
class PartitionShape : public Job {
 public:
  explicit PartitionShape(const Setting& setting)
      : files_(setting.data),
        plan_(ValueOrThrow(Plan::Compile(
            ShortForm{std::string(files_.Bytes("columns")), std::string(files_.Bytes("by"))}))) {
    if constexpr (kFromJson) {
      batch_ = JsonBatch{files_.Bytes("lines")};
    } else {
      ColumnBatch columns;
      for (const auto& input : plan_->description().inputs)
        columns.columns.push_back(files_.Read(input.path.front()));
      batch_ = std::move(columns);
    }
  }

  void Run() override { result_ = ValueOrThrow(plan_->Partition(batch_, {})); }

  std::vector<std::int32_t> Answer() const override {
    const Groups& groups = result_->groups;
    std::vector<std::int32_t> answer(groups.offsets.begin(), groups.offsets.end());
    answer.insert(answer.end(), groups.rows.begin(), groups.rows.end());
    for (const Column& field : result_->tuples) AppendWords(field, answer);
    return answer;
  }

 private:
  ArrowFiles files_;
  std::shared_ptr<const Plan> plan_;
  Batch batch_;
  std::optional<PartitionResult> result_;
};

// Only parses, with one parser throughout. The answer is the number of objects.
template <bool kLineByLine>
class ParseWithSimdjson : public Job {
 public:
  explicit ParseWithSimdjson(const Setting& setting)
      : lines_(simdjson::padded_string::load((setting.data / "lines").native()).value()) {
#ifdef SIMDJSON_THREADS_ENABLED
    parser_.threaded = false;
#endif
  }

  void Run() override {
    objects_ = 0;
    if constexpr (kLineByLine) {
      for (std::string_view rest = lines_; !rest.empty();) {
        const std::size_t size = rest.find('\n') + 1;
        objects_ += parser_.parse(rest.data(), size, /*realloc_if_needed=*/false).is_object();
        rest.remove_prefix(size);
      }
    } else {
      for (const auto row : parser_.parse_many(lines_)) objects_ += row.is_object();
    }
  }

  std::vector<std::int32_t> Answer() const override { return {objects_}; }

 private:
  simdjson::padded_string lines_;
  simdjson::dom::parser parser_;
  std::int32_t objects_ = 0;
};

}  // namespace

Jobs ShapeJobs() {
  return {{"shape-arrow", Make<PartitionShape<false>>},
          {"shape-json", Make<PartitionShape<true>>},
          {"shape-parse", Make<ParseWithSimdjson<true>>},
          {"shape-parse-many", Make<ParseWithSimdjson<false>>}};
}

}  // namespace partitiond::bench
