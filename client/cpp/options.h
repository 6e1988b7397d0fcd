#pragma once

#include <chrono>

namespace partitiond::client {

struct ClientOptions {
  // The longest wait for one call, or for one step of a stream.
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
  // The largest reply to accept.
  int max_reply_bytes = 1 << 30;
};

}  // namespace partitiond::client
