#pragma once

#include <string>

namespace partitiond::server {

// Sends the log, with what gRPC and Protocol Buffers have to say, to standard error.
void StartLogging(const std::string& level);

}  // namespace partitiond::server
