#include "partitiond/service/call.h"

#include <fmt/core.h>
#include <grpcpp/support/proto_buffer_reader.h>
#include <spdlog/spdlog.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "partitiond/base/error.h"
#include "partitiond/wire/failure.h"

namespace partitiond::server {
namespace {

using grpc::ByteBuffer;

// A call that holds no more than this costs about as much as any open call, so it is not evicted.
constexpr std::size_t kTrivialBytes = std::size_t{16} << 10;

// The longest that a job may keep one of gRPC's threads before it has to start again on a worker.
constexpr std::chrono::milliseconds kInlinePatience(10);

enum class Thread : std::uint8_t { kGrpcForSmall, kGrpcWhileIdle, kWorker };

absl::Status Overloaded(std::size_t allowed, std::string_view what, std::string limit) {
  return Error(
      {.reason = Reason::kOverloaded,
       .cause = fmt::format("the server is at its limit of {} {} (--{})", allowed, what, limit),
       .limit = std::move(limit)});
}

absl::Status Stopping() { return Error(Reason::kOverloaded, "the server is stopping"); }

// Hands the bytes to gRPC without copying them.
ByteBuffer ToByteBuffer(Vector<char> bytes) {
  auto* owned = new Vector<char>(std::move(bytes));
  const grpc::Slice slice(
      owned->data(), owned->size(), [](void* vector) { delete static_cast<Vector<char>*>(vector); },
      owned);
  return {&slice, 1};
}

// Takes a call's messages, one at a time, to the handler.
class Call : public Roster::Member {
 public:
  Call(Route& route, grpc::CallbackServerContext& context) : route_(route), context_(context) {
    route_.metrics.CallStarted();
  }
  virtual ~Call() = default;

  void EvictIfStalled(Clock::time_point cutoff) override {
    if (reply_unread_since_.load() <= cutoff) context_.TryCancel();
  }

 protected:
  Backend& backend() const { return route_.backend; }
  const Settings& settings() const { return backend().handler.settings(); }
  const CallState& state() const { return state_; }

  // Every call and health check shares gRPC's few threads, so they do only small jobs.
  std::optional<Outcome> AnswerIfSmall(ByteBuffer& request) {
    received_ = Clock::now();
    route_.metrics.MessageReceived(request.Length());
    Outcome outcome = Attempt(request, Thread::kGrpcForSmall);
    file_bytes_ = outcome.file_bytes;
    if (outcome.deferred) return std::nullopt;
    return Recorded(std::move(outcome));
  }

  // For a request that is not small. Leads to one OnAnswer, on any thread.
  void AnswerLarge(ByteBuffer& request) {
    const std::size_t size = request.Length();
    const auto deliver = [this, size](Outcome outcome) {
      backend().in_flight_bytes -= size;
      OnAnswer(Recorded(std::move(outcome)));
    };
    // A lone request always fits, or it would be told to retry for ever.
    const std::size_t others = backend().in_flight_bytes.fetch_add(size);
    if (others > 0 && others + size > settings().max_in_flight_bytes) {
      return deliver({.status = Overloaded(settings().max_in_flight_bytes, "bytes in flight",
                                           "max-in-flight-bytes")});
    }
    const auto job = [this, &request, deliver] { deliver(Attempt(request, Thread::kWorker)); };
    // gRPC has at least two threads, so it can spare one, which saves a lone writer two hand-overs.
    const bool is_middling = size + file_bytes_ > settings().max_inline_bytes &&
                             size + file_bytes_ <= settings().max_idle_inline_bytes;
    Outcome here{.deferred = true};
    if (is_middling)
      backend().pool.RunHereIfIdle([&] { here = Attempt(request, Thread::kGrpcWhileIdle); });
    if (!here.deferred) return deliver(std::move(here));
    switch (backend().pool.Submit(job)) {
      case WorkerPool::Admission::kQueued:
        return;
      case WorkerPool::Admission::kTooMany:
        return deliver({.status = Overloaded(settings().max_queued_batches, "waiting batches",
                                             "max-queued-batches")});
      case WorkerPool::Admission::kTooSlow:
        return deliver(
            {.status = Overloaded(settings().max_queue_seconds, "seconds of waiting for a worker",
                                  "max-queue-seconds")});
    }
  }

  // The call may be gone as soon as this starts its next operation.
  virtual void OnAnswer(Outcome outcome) = 0;

  void ReplyOffered() { reply_unread_since_ = Clock::now(); }
  void ReplyTaken() { reply_unread_since_ = Clock::time_point::max(); }

  // A client may take its time for as long as nobody else is refused.
  void MakeRoom() {
    backend().roster.EvictStalled(Clock::now() -
                                  std::chrono::seconds(settings().max_stall_seconds));
  }

  // An error if the caller has stopped waiting.
  absl::Status Interruption() const {
    // gRPC notices a deadline only when one of its threads is free.
    const bool gone =
        context_.IsCancelled() || context_.deadline() <= std::chrono::system_clock::now();
    return gone ? Abandoned() : absl::OkStatus();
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
  Outcome Attempt(ByteBuffer& request, Thread thread) {
    const bool only_if_small = thread == Thread::kGrpcForSmall;
    grpc::ProtoBufferReader reader(&request);
    return backend().handler.Answer(
        route_.method, state_,
        {.bytes = reader,
         .size = request.Length(),
         .only_if_small = only_if_small,
         .patience = thread == Thread::kWorker ? std::nullopt : std::optional(kInlinePatience),
         .interruption =
             [this, only_if_small] {
               if (!only_if_small) backend().heap.TrimIfNeeded();
               return Interruption();
             },
         .is_from_unix_socket = [this] { return context_.peer().starts_with("unix:"); },
         .lend =
             only_if_small || settings().workers < 2
                 ? WorkScope::Lend()
                 : [this](std::function<void()> help) { backend().pool.Lend(std::move(help)); }});
  }

  Outcome Recorded(Outcome outcome) {
    if (absl::IsUnavailable(outcome.status)) MakeRoom();
    if (!outcome.status.ok() && route_.method.survive != nullptr) {
      outcome.reply = route_.method.survive(state_, outcome.status);
      if (outcome.reply)
        route_.metrics.Refused(wire::WriteFailure(std::exchange(outcome.status, {})).reason);
    }
    route_.metrics.MessageAnswered(outcome, received_);
    return outcome;
  }

  Route& route_;
  grpc::CallbackServerContext& context_;
  CallState state_;
  const Clock::time_point started_ = Clock::now();
  Clock::time_point received_;
  std::size_t file_bytes_ = 0;  // of the message that was last received
  std::atomic<Clock::time_point> reply_unread_since_ = Clock::time_point::max();
};

class UnaryCall final : Call, grpc::ServerUnaryReactor {
 public:
  static grpc::ServerUnaryReactor* Start(Route& route, grpc::CallbackServerContext& context,
                                         const ByteBuffer& request, ByteBuffer& reply) {
    auto* call = new UnaryCall(route, context, request, reply);
    std::optional<Outcome> outcome = call->AnswerAtOnce();
    if (outcome && (!outcome->reply || outcome->reply->size() <= kTrivialBytes)) {
      // Only the default reactor ends a call without a hop to another thread.
      grpc::ServerUnaryReactor* reactor = context.DefaultReactor();
      call->FinishOn(*reactor, *std::move(outcome));
      delete call;
      return reactor;
    }
    route.backend.roster.Join(*call);
    if (outcome) {
      call->OnAnswer(*std::move(outcome));
    } else {
      call->AnswerLarge(call->request_);
    }
    return call;
  }

 private:
  // gRPC would hold the request until the reply has been read, so this takes it away.
  UnaryCall(Route& route, grpc::CallbackServerContext& context, const ByteBuffer& request,
            ByteBuffer& reply)
      : Call(route, context), reply_(reply) {
    request_.Swap(const_cast<ByteBuffer*>(&request));
  }

  std::optional<Outcome> AnswerAtOnce() {
    if (backend().roster.draining()) return Outcome{.status = Stopping()};
    if (request_.Valid()) return AnswerIfSmall(request_);
    return Outcome{.status = absl::CancelledError("the call ended before its request came")};
  }

  void FinishOn(grpc::ServerUnaryReactor& reactor, Outcome outcome) {
    request_.Clear();
    if (outcome.reply) ToByteBuffer(*std::move(outcome.reply)).Swap(&reply_);
    reactor.Finish(Conclude(outcome.status));
  }

  void OnAnswer(Outcome outcome) override {
    ReplyOffered();
    FinishOn(*this, std::move(outcome));
  }

  void OnDone() override {
    backend().roster.Leave(*this);
    delete this;
  }

  ByteBuffer request_;
  ByteBuffer& reply_;
};

// Reads a message only once the last reply is written, so a client that does not read is held back.
class StreamCall final : Call, public StreamReactor {
 public:
  StreamCall(Route& route, grpc::CallbackServerContext& context) : Call(route, context) {
    backend().roster.Join(*this);
    if (++backend().open_streams <= settings().max_streams) {
      AwaitRequest();
    } else {
      MakeRoom();
      End(Overloaded(settings().max_streams, "open streams", "max-streams"));
    }
  }

 private:
  void End(const absl::Status& status) { Finish(Conclude(status)); }

  void AwaitRequest() {
    const std::scoped_lock lock(mutex_);
    if (backend().roster.draining()) return End(Stopping());
    idle_since_ = Clock::now();
    StartRead(&request_);
  }

  // Of the read's callback and those who would end an idle stream, only the first goes on.
  bool ClaimIdle() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(idle_since_, std::nullopt).has_value();
  }

  void OnDrain() override {
    if (ClaimIdle()) End(Stopping());
  }

  void EvictIfStalled(Clock::time_point cutoff) override {
    Call::EvictIfStalled(cutoff);
    const std::scoped_lock lock(mutex_);
    if (!idle_since_ || *idle_since_ > cutoff || state().bytes <= kTrivialBytes) return;
    idle_since_.reset();
    End(Error({.reason = Reason::kOverloaded,
               .cause = "the stream was idle while others needed its memory (--max-stall-seconds)",
               .limit = "max-stall-seconds"}));
  }

  void OnReadDone(bool ok) override {
    if (!ClaimIdle()) return;
    if (!ok) return End(Interruption());
    if (std::optional<Outcome> outcome = AnswerIfSmall(request_)) {
      OnAnswer(*std::move(outcome));
    } else {
      AnswerLarge(request_);
    }
  }

  void OnAnswer(Outcome outcome) override {
    request_.Clear();
    if (!outcome.status.ok()) return End(outcome.status);
    if (!outcome.reply) return AwaitRequest();
    ToByteBuffer(*std::move(outcome.reply)).Swap(&reply_);
    ReplyOffered();
    StartWrite(&reply_);
  }

  void OnWriteDone(bool ok) override {
    ReplyTaken();
    reply_.Clear();
    if (ok) {
      AwaitRequest();
    } else {
      End(Abandoned());
    }
  }

  void OnDone() override {
    --backend().open_streams;
    backend().roster.Leave(*this);
    ClaimIdle();  // waits for a worker that ended the call to let go of the mutex
    delete this;
  }

  ByteBuffer request_;
  ByteBuffer reply_;
  std::mutex mutex_;
  std::optional<Clock::time_point> idle_since_;  // set while a read is pending
};

}  // namespace

grpc::ServerUnaryReactor* StartUnaryCall(Route& route, grpc::CallbackServerContext& context,
                                         const ByteBuffer& request, ByteBuffer& reply) {
  return UnaryCall::Start(route, context, request, reply);
}

StreamReactor* StartStreamCall(Route& route, grpc::CallbackServerContext& context) {
  return new StreamCall(route, context);
}

}  // namespace partitiond::server
