#include "partitiond/service/raw_service.h"

#include <grpcpp/server.h>

#include <algorithm>

#include "partitiond/config/cpu_limit.h"

namespace partitiond::server {

// At least two, so that one can step aside.
RawService::RawService() : threads_(std::clamp(AvailableCpus(), 2U, 16U)) {}

void RawService::Add(std::string path, Type type, MakeRpc make) {
  methods_.push_back({std::move(path), type, std::move(make)});
  AddMethod(new grpc::internal::RpcServiceMethod(methods_.back().path.c_str(), type, nullptr));
  MarkMethodRaw(static_cast<int>(methods_.size()) - 1);
}

std::unique_ptr<grpc::Server> RawService::Start(grpc::ServerBuilder& builder) {
  queue_ = builder.AddCompletionQueue();
  std::unique_ptr<grpc::Server> server = builder.RegisterService(this).BuildAndStart();
  if (server == nullptr) return nullptr;
  const std::shared_ptr<std::latch> alive(&calls_gone_,
                                          [](std::latch* gone) { gone->count_down(); });
  // A call is replaced only once it has been answered or passed on, so each thread needs one.
  for (std::size_t place = 0; place < methods_.size() * threads_; ++place)
    Expect(static_cast<int>(place / threads_), alive);
  duty_.emplace(threads_, [this] { return HandleNextEvent(); });
  return server;
}

void RawService::Stop() {
  // Cancelled calls outlast the server's shutdown, and gRPC aborts if one uses a queue that is
  // shut.
  calls_gone_.wait();
  queue_->Shutdown();
  duty_.reset();
}

void RawService::Expect(int method, const std::shared_ptr<std::latch>& alive) {
  const std::shared_ptr<Rpc> made = methods_[method].make();
  Rpc* const rpc = made.get();
  rpc->alive_ = alive;
  void* const over = rpc->Then([rpc](bool /*ok*/) {
    rpc->over_ = true;
    rpc->OnOver();
  });
  rpc->context_.AsyncNotifyWhenDone(over);
  void* const started = rpc->Then([this, method, rpc, over](bool ok) {
    if (ok) {
      rpc->OnStart();
      Expect(method, rpc->alive_);
    } else {
      delete static_cast<Rpc::Tag*>(over);  // which gRPC drops if the call never starts
    }
  });
  if (methods_[method].type == Type::BIDI_STREAMING) {
    RequestAsyncBidiStreaming(method, &rpc->context_, &rpc->responder(), queue_.get(), queue_.get(),
                              started);
  } else {
    RequestAsyncUnary(method, &rpc->context_, &rpc->request_, &rpc->responder(), queue_.get(),
                      queue_.get(), started);
  }
}

bool RawService::HandleNextEvent() {
  void* event = nullptr;
  bool ok = false;
  if (!queue_->Next(&event, &ok)) return false;
  const std::unique_ptr<Rpc::Tag> tag(static_cast<Rpc::Tag*>(event));
  if (tag->next) tag->next(ok);
  return true;
}

}  // namespace partitiond::server
