#pragma once

#include <memory>

#include "partitiond/handler/handler.h"
#include "partitiond/service/backend.h"
#include "partitiond/service/raw_service.h"
#include "partitiond/telemetry/metrics.h"

namespace partitiond::server {

// What the calls of one method share.
struct Route {
  const Method& method;
  Backend& backend;
  RawService& service;
  MethodMetrics metrics;
};

std::shared_ptr<Rpc> MakeCall(Route& route);

}  // namespace partitiond::server
