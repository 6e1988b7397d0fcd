#pragma once

#include "partitiond/service/backend.h"
#include "partitiond/service/raw_service.h"
#include "partitiond/telemetry/metrics.h"

namespace partitiond::server {

// Adds the handler's methods, with health and reflection. `backend` and `metrics` must outlive the
// service.
//
// To a typed method, a message that does not parse looks like the end of the stream, which would
// drop a batch and answer OK. gRPC's own health and reflection services would parse a message of
// any size, outside every budget.
void AddMethods(Backend& backend, Metrics& metrics, RawService& service);

}  // namespace partitiond::server
