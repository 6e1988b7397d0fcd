#pragma once

#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/server_callback.h>

#include "partitiond/service/roster.h"

// grpc.health.v1.Health. It draws on no budget, so it answers under any load.
namespace partitiond::server {

grpc::Status CheckHealth(const Roster& roster, const grpc::ByteBuffer& request,
                         grpc::ByteBuffer& reply);

// The reactor deletes itself when it is done.
grpc::ServerWriteReactor<grpc::ByteBuffer>* WatchHealth(Roster& roster,
                                                        const grpc::ByteBuffer& request);

}  // namespace partitiond::server
