#include <array>
#include <utility>

#include "partitiond/base/error.h"
#include "partitiond/handler/assign.h"
#include "partitiond/handler/exchange.h"
#include "partitiond/handler/handler.h"
#include "partitiond/v1/partition_service.pb.h"
#include "partitiond/wire/batch_reader.h"
#include "partitiond/wire/reply.h"
#include "partitiond/wire/request.h"

namespace partitiond::server {
namespace {

absl::StatusOr<CallState> Prepare(Exchange& exchange, const v1::Spec& spec,
                                  const v1::PartitionOptions& options) {
  CallState state{.packed = options.packed()};
  const Reservation copied_options(options.ByteSizeLong());
  PARTITIOND_ASSIGN_OR_RETURN(state.plan, exchange.PlanFor(spec));
  PARTITIOND_ASSIGN_OR_RETURN(state.options,
                              wire::ReadPartitionOptions(options, exchange.limits()));
  return state;
}

void ChargeForKeeping(CallState& state) {
  state.bytes = state.plan->Footprint() + state.options.Footprint();
  state.memory = std::make_unique<Reservation>(state.bytes);
}

template <class Response>
absl::Status PlaceRows(Exchange& exchange, const CallState& state, const v1::Batch& message) {
  wire::BatchReader reader(exchange.limits());
  PARTITIOND_ASSIGN_OR_RETURN(const Batch batch, reader.Read(message));
  PARTITIOND_ASSIGN_OR_RETURN(const PartitionResult result,
                              state.plan->Partition(batch, state.options));
  auto& response = exchange.New<Response>();
  return exchange.ReplyWithResult(*state.plan, result, state.packed, response.mutable_result(),
                                  response);
}

absl::Status Partition(Exchange& exchange, CallState& /*state*/) {
  PARTITIOND_ASSIGN_OR_RETURN(const auto* request, exchange.Parse<v1::PartitionRequest>());
  PARTITIOND_ASSIGN_OR_RETURN(const CallState prepared,
                              Prepare(exchange, request->spec(), request->options()));
  return PlaceRows<v1::PartitionResponse>(exchange, prepared, request->batch());
}

absl::Status PartitionStream(Exchange& exchange, CallState& state) {
  using Response = v1::PartitionStreamResponse;
  PARTITIOND_ASSIGN_OR_RETURN(const auto* request, exchange.Parse<v1::PartitionStreamRequest>());
  if (state.plan != nullptr) {
    if (request->has_spec() || request->has_options()) {
      return Error(Reason::kInvalidRequest,
                   "only a stream's first message may have a spec or options");
    }
    return PlaceRows<Response>(exchange, state, request->batch());
  }
  if (request->options().has_locations()) {
    return Error(
        Reason::kInvalidRequest,
        "a stream cannot give locations, since its batches would share file names; call Partition");
  }
  PARTITIOND_ASSIGN_OR_RETURN(CallState prepared,
                              Prepare(exchange, request->spec(), request->options()));
  ChargeForKeeping(prepared);
  if (request->has_batch()) {
    PARTITIOND_RETURN_IF_ERROR(PlaceRows<Response>(exchange, prepared, request->batch()));
  }
  state = std::move(prepared);
  return absl::OkStatus();
}

absl::Status Describe(Exchange& exchange, CallState& /*state*/) {
  PARTITIOND_ASSIGN_OR_RETURN(const auto* request, exchange.Parse<v1::DescribeRequest>());
  PARTITIOND_ASSIGN_OR_RETURN(const auto plan, exchange.PlanFor(request->spec()));
  auto& response = exchange.New<v1::DescribeResponse>();
  wire::WriteDescription(plan->description(), *response.mutable_description());
  return exchange.Reply(response);
}

absl::Status Project(Exchange& exchange, CallState& /*state*/) {
  PARTITIOND_ASSIGN_OR_RETURN(const auto* request, exchange.Parse<v1::ProjectRequest>());
  PARTITIOND_ASSIGN_OR_RETURN(const auto plan, exchange.PlanFor(request->spec()));
  wire::BatchReader reader(exchange.limits());
  ProjectOptions options{.bucket_count = request->bucket_count()};
  if (request->has_tuples()) {
    PARTITIOND_ASSIGN_OR_RETURN(options.tuples, reader.Read(request->tuples()));
  }
  PARTITIOND_ASSIGN_OR_RETURN(Projection projection,
                              plan->Project(request->filter_json(), options));
  const Reservation reply_strings(projection.inclusive_json.size() + projection.strict_json.size());
  auto& response = exchange.New<v1::ProjectResponse>();
  wire::WriteProjection(plan->description(), std::move(projection), *response.mutable_projection());
  return exchange.Reply(response);
}

absl::Status Evaluate(Exchange& exchange, CallState& /*state*/) {
  PARTITIOND_ASSIGN_OR_RETURN(const auto* request, exchange.Parse<v1::EvaluateRequest>());
  Spec spec(NoTable{});
  PARTITIOND_ASSIGN_OR_RETURN(spec.derivation,
                              wire::ReadDerivation(request->derivation(), exchange.limits()));
  PARTITIOND_ASSIGN_OR_RETURN(const auto plan, exchange.PlanFor(spec));
  const Reservation copied_options(request->options().ByteSizeLong());
  PARTITIOND_ASSIGN_OR_RETURN(const EvaluateOptions options,
                              wire::ReadEvaluateOptions(request->options(), exchange.limits()));
  wire::BatchReader reader(exchange.limits());
  PARTITIOND_ASSIGN_OR_RETURN(const Batch batch, reader.Read(request->batch()));
  PARTITIOND_ASSIGN_OR_RETURN(const PartitionResult result, plan->Evaluate(batch, options));
  auto& response = exchange.New<v1::EvaluateResponse>();
  return exchange.ReplyWithResult(*plan, result, request->options().packed(),
                                  response.mutable_evaluation(), response);
}

absl::Status AnswerListFunctions(Exchange& exchange, CallState& /*state*/) {
  PARTITIOND_RETURN_IF_ERROR(exchange.Parse<v1::ListFunctionsRequest>().status());
  auto& response = exchange.New<v1::ListFunctionsResponse>();
  for (const FunctionInfo& function : ListFunctions()) {
    v1::FunctionInfo& written = *response.add_functions();
    for (const std::string_view name : function.names) *written.add_names() = name;
    *written.mutable_signature() = function.signature;
    *written.mutable_family() = function.family;
  }
  return exchange.Reply(response);
}

constexpr std::array kMethods = {
    Method{.name = "Partition", .answer = Partition},
    Method{.name = "PartitionStream", .streaming = true, .answer = PartitionStream},
    Method{.name = "Describe", .answer = Describe},
    Method{.name = "Project", .answer = Project},
    Method{.name = "Evaluate", .answer = Evaluate},
    Method{.name = "ListFunctions", .answer = AnswerListFunctions},
    Method{.name = "AssignBuckets",
           .streaming = true,
           .answer = AssignBuckets,
           .survive = RefuseAssignStep},
};

}  // namespace

std::span<const Method> Methods() { return kMethods; }

}  // namespace partitiond::server
