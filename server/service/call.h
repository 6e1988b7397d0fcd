#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include "partitiond/handler/handler.h"
#include "partitiond/service/backend.h"
#include "partitiond/telemetry/metrics.h"

namespace partitiond::server {

// What the calls of one method share.
struct Route {
  const Method& method;
  Backend& backend;
  MethodMetrics metrics;
};

using StreamReactor = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

// A call deletes itself when it is done.
grpc::ServerUnaryReactor* StartUnaryCall(Route& route, grpc::CallbackServerContext& context,
                                         const grpc::ByteBuffer& request, grpc::ByteBuffer& reply);
StreamReactor* StartStreamCall(Route& route, grpc::CallbackServerContext& context);

}  // namespace partitiond::server
