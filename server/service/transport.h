#pragma once

#include <grpcpp/server_builder.h>

#include "partitiond/config/settings.h"

namespace partitiond::server {

// Sets gRPC's frames, windows, memory quota and keepalives.
void ConfigureTransport(const Settings& settings, grpc::ServerBuilder& builder);

}  // namespace partitiond::server
