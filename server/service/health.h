#pragma once

#include <memory>

#include "partitiond/service/raw_service.h"
#include "partitiond/service/roster.h"

// grpc.health.v1.Health. It draws on no budget, so it answers under any load.
namespace partitiond::server {

std::shared_ptr<Rpc> MakeHealthCheck(const Roster& roster);
std::shared_ptr<Rpc> MakeHealthWatch(Roster& roster);

}  // namespace partitiond::server
