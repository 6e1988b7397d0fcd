#include "partitiond/service/health.h"

#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/async_unary_call.h>

#include <mutex>
#include <optional>
#include <utility>

#include "health.pb.h"
#include "partitiond/handler/handler.h"

namespace partitiond::server {
namespace {

using grpc::ByteBuffer;
using Response = grpc::health::v1::HealthCheckResponse;

constexpr std::size_t kMaxRequestBytes = 1024;

bool NamesThisServer(const ByteBuffer& bytes) {
  grpc::Slice slice;
  grpc::health::v1::HealthCheckRequest request;
  return bytes.Length() <= kMaxRequestBytes && bytes.DumpToSingleSlice(&slice).ok() &&
         request.ParseFromArray(slice.begin(), static_cast<int>(slice.size())) &&
         (request.service().empty() || request.service() == kServiceName);
}

ByteBuffer Reply(Response::ServingStatus status) {
  Response response;
  response.set_status(status);
  const grpc::Slice slice(response.SerializeAsString());
  return {&slice, 1};
}

class Check final : public Rpc {
 public:
  explicit Check(const Roster& roster) : roster_(roster) {}

 private:
  Responder& responder() override { return writer_; }

  void OnStart() override {
    if (!NamesThisServer(request()))
      return writer_.FinishWithError({grpc::StatusCode::NOT_FOUND, "no such service"}, Then());
    writer_.Finish(Reply(roster_.draining() ? Response::NOT_SERVING : Response::SERVING),
                   grpc::Status::OK, Then());
  }

  const Roster& roster_;
  grpc::ServerAsyncResponseWriter<ByteBuffer> writer_{&context()};
};

// Reports the status, and NOT_SERVING when the drain begins, after which it ends.
class Watch final : public Rpc, Roster::Member {
 public:
  explicit Watch(Roster& roster) : roster_(roster) {}
  ~Watch() override { roster_.Leave(*this); }

 private:
  Responder& responder() override { return writer_; }

  void OnStart() override {
    known_ = NamesThisServer(request());
    request().Clear();
    roster_.Join(*this);
    Advance();
  }

  void Advance() {
    const std::scoped_lock lock(mutex_);
    // The roster can get here while the call is being destroyed, when it is over.
    if (writing_ || ended_) return;
    const bool draining = roster_.draining();
    Response::ServingStatus status = draining ? Response::NOT_SERVING : Response::SERVING;
    if (!known_) status = Response::SERVICE_UNKNOWN;
    if (std::exchange(reported_, status) != status) {
      writing_ = true;
      writer_.Write(Reply(status), Then([this](bool ok) { OnWritten(ok); }));
    } else if (draining) {
      ended_ = true;
      writer_.Finish({grpc::StatusCode::UNAVAILABLE, "the server is stopping"}, Then());
    }
  }

  void OnWritten(bool ok) {
    {
      const std::scoped_lock lock(mutex_);
      writing_ = false;
      if (!ok) ended_ = true;
    }
    Advance();
  }

  void OnDrain() override { Advance(); }

  void OnOver() override {
    const std::scoped_lock lock(mutex_);
    ended_ = true;
  }

  Roster& roster_;
  grpc::ServerAsyncWriter<ByteBuffer> writer_{&context()};
  bool known_ = false;
  std::mutex mutex_;
  std::optional<Response::ServingStatus> reported_;
  bool writing_ = false;
  bool ended_ = false;
};

}  // namespace

std::shared_ptr<Rpc> MakeHealthCheck(const Roster& roster) {
  return std::make_shared<Check>(roster);
}

std::shared_ptr<Rpc> MakeHealthWatch(Roster& roster) { return std::make_shared<Watch>(roster); }

}  // namespace partitiond::server
