#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "partitiond/handler/handler.h"
#include "partitiond/service/worker_pool.h"
#include "partitiond/telemetry/metrics.h"

namespace partitiond::server {

// The handler's methods as a gRPC service. The arguments must outlive it.
//
// Its methods take raw bytes. To a typed method, a message that does not parse looks like the end
// of the stream, which would drop a batch and answer OK.
std::unique_ptr<grpc::Service> MakeService(Handler& handler, WorkerPool& pool, Metrics& metrics);

}  // namespace partitiond::server
