#include "partitiond/service/service.h"

#include <fmt/core.h>
#include <grpcpp/impl/codegen/server_callback_handlers.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/proto_buffer_reader.h>
#include <grpcpp/support/server_callback.h>
#include <spdlog/spdlog.h>

#include <deque>
#include <string>
#include <utility>

#include "partitiond/base/error.h"
#include "partitiond/wire/failure.h"

namespace partitiond::server {
namespace {

using grpc::ByteBuffer;

// What the calls of one method share.
struct Route {
  const Method& method;
  std::string path;
  Handler& handler;
  WorkerPool& pool;
  MethodMetrics metrics;
};

// Hands the bytes to gRPC without copying them.
ByteBuffer ToByteBuffer(Vector<char> bytes) {
  auto* owned = new Vector<char>(std::move(bytes));
  const grpc::Slice slice(
      owned->data(), owned->size(), [](void* vector) { delete static_cast<Vector<char>*>(vector); },
      owned);
  return {&slice, 1};
}

// Takes a call's messages, one at a time, to the handler.
class Call {
 public:
  Call(Route& route, grpc::CallbackServerContext& context) : route_(route), context_(context) {
    route_.metrics.CallStarted();
  }
  virtual ~Call() = default;

 protected:
  // Leads to one OnAnswer: on this thread for a small job, and otherwise on a worker, since every
  // call and health check shares gRPC's few threads.
  void Answer(ByteBuffer& request) {
    received_ = Clock::now();
    route_.metrics.MessageReceived(request.Length());
    Outcome outcome = Attempt(request, /*only_if_small=*/true);
    if (!outcome.deferred) return Deliver(std::move(outcome));

    const auto job = [this, &request] { Deliver(Attempt(request, /*only_if_small=*/false)); };
    // gRPC has at least two threads, so it can spare one, which saves a lone writer two hand-overs.
    const Settings& settings = route_.handler.settings();
    const bool is_middling = request.Length() > settings.max_inline_bytes &&
                             request.Length() <= settings.max_idle_inline_bytes;
    if ((is_middling && route_.pool.RunHereIfIdle(job)) || route_.pool.TrySubmit(job)) return;
    Deliver({.status = Error(
                 {.reason = Reason::kOverloaded,
                  .cause = fmt::format("{} batches are already waiting (--max-queued-batches)",
                                       settings.max_queued_batches),
                  .limit = "max-queued-batches"})});
  }

  // The call may be gone as soon as this starts its next operation.
  virtual void OnAnswer(Outcome outcome) = 0;

  // An error if the caller has stopped waiting.
  absl::Status Interruption() const {
    return context_.IsCancelled() ? Abandoned() : absl::OkStatus();
  }

  absl::Status Abandoned() const {
    return context_.deadline() <= std::chrono::system_clock::now()
               ? absl::DeadlineExceededError("the deadline passed")
               : absl::CancelledError("the call was cancelled");
  }

  // Records the end of the call, and returns the status to finish it with.
  grpc::Status Conclude(const absl::Status& status) {
    if (status.ok()) {
      route_.metrics.CallEnded(status.code(), {}, started_);
      return grpc::Status::OK;
    }
    const wire::Failure failure = wire::WriteFailure(status);
    route_.metrics.CallEnded(failure.code, failure.reason, started_);
    // The message stays out of the log, since it can quote a spec.
    spdlog::debug("{} failed: {} {}", route_.method.name, absl::StatusCodeToString(failure.code),
                  failure.reason);
    return {static_cast<grpc::StatusCode>(failure.code), failure.message, failure.details};
  }

 private:
  Outcome Attempt(ByteBuffer& request, bool only_if_small) {
    grpc::ProtoBufferReader reader(&request);
    return route_.handler.Answer(route_.method, state_,
                                 {.bytes = reader,
                                  .size = request.Length(),
                                  .only_if_small = only_if_small,
                                  .interruption = [this] { return Interruption(); }});
  }

  void Deliver(Outcome outcome) {
    route_.metrics.MessageAnswered(outcome, received_);
    OnAnswer(std::move(outcome));
  }

  Route& route_;
  grpc::CallbackServerContext& context_;
  CallState state_;
  const Clock::time_point started_ = Clock::now();
  Clock::time_point received_;
};

// Deletes itself once answered.
class UnaryCall final : Call {
 public:
  static grpc::ServerUnaryReactor* Start(Route& route, grpc::CallbackServerContext& context,
                                         const ByteBuffer& request, ByteBuffer& reply) {
    // Only the default reactor ends a call without a hop to another thread.
    grpc::ServerUnaryReactor* reactor = context.DefaultReactor();
    auto* call = new UnaryCall(route, context, *reactor, request, reply);
    if (request.Valid()) {
      call->Answer(call->request_);
    } else {
      call->OnAnswer({.status = absl::CancelledError("the call ended before its request came")});
    }
    return reactor;
  }

 private:
  UnaryCall(Route& route, grpc::CallbackServerContext& context, grpc::ServerUnaryReactor& reactor,
            const ByteBuffer& request, ByteBuffer& reply)
      : Call(route, context), reactor_(reactor), request_(request), reply_(reply) {}

  void OnAnswer(Outcome outcome) override {
    if (outcome.reply) ToByteBuffer(*std::move(outcome.reply)).Swap(&reply_);
    reactor_.Finish(Conclude(outcome.status));
    delete this;
  }

  grpc::ServerUnaryReactor& reactor_;
  ByteBuffer request_;  // shares the received slices
  ByteBuffer& reply_;
};

// Reads a message only once the last reply is written, so a client that does not read is held back.
class StreamCall final : Call, public grpc::ServerBidiReactor<ByteBuffer, ByteBuffer> {
 public:
  StreamCall(Route& route, grpc::CallbackServerContext& context) : Call(route, context) {
    StartRead(&request_);
  }

 private:
  void OnReadDone(bool ok) override {
    if (ok) {
      Answer(request_);
    } else {
      Finish(Conclude(Interruption()));
    }
  }

  void OnAnswer(Outcome outcome) override {
    request_.Clear();
    if (!outcome.status.ok()) {
      Finish(Conclude(outcome.status));
    } else if (outcome.reply) {
      ToByteBuffer(*std::move(outcome.reply)).Swap(&reply_);
      StartWrite(&reply_);
    } else {
      StartRead(&request_);
    }
  }

  void OnWriteDone(bool ok) override {
    reply_.Clear();
    if (ok) {
      StartRead(&request_);
    } else {
      Finish(Conclude(Abandoned()));
    }
  }

  void OnDone() override { delete this; }

  ByteBuffer request_;
  ByteBuffer reply_;
};

// Registers its methods as generated code does for raw callbacks.
class RawService final : public grpc::Service {
 public:
  RawService(Handler& handler, WorkerPool& pool, Metrics& metrics) {
    using grpc::internal::RpcMethod;
    for (const Method& method : Methods()) {
      const int index = static_cast<int>(routes_.size());
      Route& route =
          routes_.emplace_back(Route{method, fmt::format("/{}/{}", kServiceName, method.name),
                                     handler, pool, metrics.For(method)});
      AddMethod(new grpc::internal::RpcServiceMethod(
          route.path.c_str(), method.streaming ? RpcMethod::BIDI_STREAMING : RpcMethod::NORMAL_RPC,
          nullptr));
      MarkMethodRawCallback(index,
                            method.streaming ? NewStreamHandler(route) : NewUnaryHandler(route));
    }
  }

 private:
  static grpc::internal::MethodHandler* NewUnaryHandler(Route& route) {
    return new grpc::internal::CallbackUnaryHandler<ByteBuffer, ByteBuffer>(
        [&route](grpc::CallbackServerContext* context, const ByteBuffer* request,
                 ByteBuffer* reply) {
          return UnaryCall::Start(route, *context, *request, *reply);
        });
  }

  static grpc::internal::MethodHandler* NewStreamHandler(Route& route) {
    return new grpc::internal::CallbackBidiHandler<ByteBuffer, ByteBuffer>(
        [&route](grpc::CallbackServerContext* context) { return new StreamCall(route, *context); });
  }

  std::deque<Route> routes_;  // gRPC keeps pointers into these
};

}  // namespace

std::unique_ptr<grpc::Service> MakeService(Handler& handler, WorkerPool& pool, Metrics& metrics) {
  return std::make_unique<RawService>(handler, pool, metrics);
}

}  // namespace partitiond::server
