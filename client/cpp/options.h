#pragma once

#include <chrono>

namespace partitiond::client {

struct ClientOptions {
  // The longest wait for one call, or for one step of a stream. gRPC 1.51 overruns it while a
  // frozen server leaves a write stuck in the socket.
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
  // The largest reply to accept.
  int max_reply_bytes = 1 << 30;
};

}  // namespace partitiond::client
