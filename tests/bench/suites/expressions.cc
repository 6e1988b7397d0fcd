// Our contender in expressions.py.

#include <cstring>
#include <optional>

#include "partitiond/wire/batch_reader.h"
#include "partitiond/wire/reply.h"
#include "partitiond/wire/request.h"
#include "worker.h"

namespace partitiond::bench {
namespace {

class EvaluateInCore : public Job {
 public:
  explicit EvaluateInCore(const Setting& setting) {
    std::ifstream file(setting.data / "request", std::ios::binary);
    if (!request_.ParseFromIstream(&file)) throw std::runtime_error("the request does not parse");
    Spec spec(NoTable{});
    spec.derivation = ValueOrThrow(wire::ReadDerivation(request_.derivation(), {}));
    plan_ = ValueOrThrow(Plan::Compile(spec));
    batch_ = ValueOrThrow(reader_.Read(request_.batch()));
  }

  void Run() override { result_ = ValueOrThrow(plan_->Evaluate(batch_, {})); }

  // A length, and then that many bytes of an Evaluation message.
  std::vector<std::int32_t> Answer() const override {
    v1::Evaluation evaluation;
    wire::WriteEvaluation(*result_, true, evaluation);
    const std::string bytes = evaluation.SerializeAsString();
    std::vector<std::int32_t> answer(2 + bytes.size() / sizeof(std::int32_t));
    answer[0] = static_cast<std::int32_t>(bytes.size());
    std::memcpy(&answer[1], bytes.data(), bytes.size());
    return answer;
  }

 private:
  v1::EvaluateRequest request_;
  wire::BatchReader reader_{Limits{}, nullptr};
  Batch batch_;
  std::shared_ptr<const Plan> plan_;
  std::optional<PartitionResult> result_;
};

}  // namespace

Jobs ExpressionJobs() { return {{"evaluate", Make<EvaluateInCore>}}; }

}  // namespace partitiond::bench
