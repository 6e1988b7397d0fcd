#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "partitiond/service/backend.h"
#include "partitiond/telemetry/metrics.h"

namespace partitiond::server {

// The handler's methods, with health and reflection. The arguments must outlive it.
//
// Its methods take raw bytes. To a typed method, a message that does not parse looks like the end
// of the stream, which would drop a batch and answer OK. gRPC's own health and reflection
// services would parse a message of any size, outside every budget.
std::unique_ptr<grpc::Service> MakeService(Backend& backend, Metrics& metrics);

}  // namespace partitiond::server
