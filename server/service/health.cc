#include "partitiond/service/health.h"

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

// Reports the status, and NOT_SERVING when the drain begins, after which it ends.
class Watch final : public grpc::ServerWriteReactor<ByteBuffer>, Roster::Member {
 public:
  Watch(Roster& roster, bool known) : roster_(roster), known_(known) {
    roster_.Join(*this);
    Advance();
  }

 private:
  void Advance(bool wrote = false, bool gone = false) {
    const std::scoped_lock lock(mutex_);
    if (wrote) writing_ = false;
    if (gone) gone_ = true;
    if (writing_ || finished_) return;
    const bool draining = roster_.draining();
    Response::ServingStatus status = draining ? Response::NOT_SERVING : Response::SERVING;
    if (!known_) status = Response::SERVICE_UNKNOWN;
    if (!gone_ && std::exchange(reported_, status) != status) {
      writing_ = true;
      reply_ = Reply(status);
      StartWrite(&reply_);
    } else if (gone_ || draining) {
      finished_ = true;
      Finish({grpc::StatusCode::UNAVAILABLE, "the server is stopping"});
    }
  }

  void OnDrain() override { Advance(); }
  void OnWriteDone(bool ok) override { Advance(/*wrote=*/true, /*gone=*/!ok); }
  void OnCancel() override { Advance(/*wrote=*/false, /*gone=*/true); }
  void OnDone() override {
    roster_.Leave(*this);
    delete this;
  }

  Roster& roster_;
  const bool known_;
  std::mutex mutex_;
  ByteBuffer reply_;
  std::optional<Response::ServingStatus> reported_;
  bool writing_ = false;
  bool gone_ = false;
  bool finished_ = false;
};

}  // namespace

grpc::Status CheckHealth(const Roster& roster, const ByteBuffer& request, ByteBuffer& reply) {
  if (!NamesThisServer(request)) return {grpc::StatusCode::NOT_FOUND, "no such service"};
  reply = Reply(roster.draining() ? Response::NOT_SERVING : Response::SERVING);
  return grpc::Status::OK;
}

grpc::ServerWriteReactor<ByteBuffer>* WatchHealth(Roster& roster, const ByteBuffer& request) {
  return new Watch(roster, NamesThisServer(request));
}

}  // namespace partitiond::server
