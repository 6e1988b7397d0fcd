#include "partitiond/service/service.h"

#include <fmt/core.h>
#include <grpcpp/impl/codegen/server_callback_handlers.h>

#include <deque>
#include <string>

#include "partitiond/service/call.h"
#include "partitiond/service/health.h"
#include "partitiond/service/reflection.h"

namespace partitiond::server {
namespace {

using grpc::ByteBuffer;
using grpc::internal::RpcMethod;
using Context = grpc::CallbackServerContext;
using UnaryHandler = grpc::internal::CallbackUnaryHandler<ByteBuffer, ByteBuffer>;
using WatchHandler = grpc::internal::CallbackServerStreamingHandler<ByteBuffer, ByteBuffer>;
using StreamHandler = grpc::internal::CallbackBidiHandler<ByteBuffer, ByteBuffer>;

// Registers its methods as generated code does for raw callbacks.
class RawService final : public grpc::Service {
 public:
  RawService(Backend& backend, Metrics& metrics) {
    for (const Method& method : Methods()) {
      AddRoute(kServiceName, {method, backend, metrics.For(method)});
    }
    for (const std::string_view service : kReflectionServices) {
      AddRoute(service, {ReflectionMethod(), backend, metrics.Discarding(ReflectionMethod())});
    }
    AddHealth(backend.roster);
  }

 private:
  void Add(std::string_view service, std::string_view name, RpcMethod::RpcType type,
           grpc::internal::MethodHandler* handler) {
    const std::string& path = paths_.emplace_back(fmt::format("/{}/{}", service, name));
    AddMethod(new grpc::internal::RpcServiceMethod(path.c_str(), type, nullptr));
    MarkMethodRawCallback(static_cast<int>(paths_.size()) - 1, handler);
  }

  void AddRoute(std::string_view service, Route added) {
    Route& route = routes_.emplace_back(std::move(added));
    if (route.method.streaming) {
      Add(service, route.method.name, RpcMethod::BIDI_STREAMING,
          new StreamHandler(
              [&route](Context* context) { return StartStreamCall(route, *context); }));
    } else {
      Add(service, route.method.name, RpcMethod::NORMAL_RPC,
          new UnaryHandler(
              [&route](Context* context, const ByteBuffer* request, ByteBuffer* reply) {
                return StartUnaryCall(route, *context, *request, *reply);
              }));
    }
  }

  void AddHealth(Roster& roster) {
    Add(kHealthService, "Check", RpcMethod::NORMAL_RPC,
        new UnaryHandler([&roster](Context* context, const ByteBuffer* request, ByteBuffer* reply) {
          grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
          reactor->Finish(CheckHealth(roster, *request, *reply));
          return reactor;
        }));
    Add(kHealthService, "Watch", RpcMethod::SERVER_STREAMING,
        new WatchHandler([&roster](Context* /*context*/, const ByteBuffer* request) {
          return WatchHealth(roster, *request);
        }));
  }

  // gRPC keeps pointers into these.
  std::deque<std::string> paths_;
  std::deque<Route> routes_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeService(Backend& backend, Metrics& metrics) {
  return std::make_unique<RawService>(backend, metrics);
}

}  // namespace partitiond::server
