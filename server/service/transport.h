#pragma once

#include <grpcpp/server_builder.h>

#include "partitiond/config/settings.h"
#include "partitiond/net/descriptor.h"

namespace partitiond::server {

// Sets gRPC's frames, windows, memory quota and keepalives.
void ConfigureTransport(const Settings& settings, grpc::ServerBuilder& builder);

// Lets a Unix socket take a usual reply in one write, which saves gRPC several changes of thread.
void EnlargeSendBuffer(const net::Descriptor& connection);

}  // namespace partitiond::server
