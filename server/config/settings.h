#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <thread>
#include <vector>

#include "partitiond/base/limits.h"

namespace partitiond::server {

// All that an operator can set. flags.cc says what each member means.
struct Settings {
  static constexpr std::size_t kMiB = std::size_t{1} << 20;

  std::vector<std::string> listen = {"127.0.0.1:50051"};
  std::string metrics_listen = "127.0.0.1:9464";
  std::string log_level = "info";
  std::string simd_target;
  unsigned drain_seconds = 5;

  unsigned workers = std::max(1U, std::thread::hardware_concurrency());
  unsigned max_queued_batches = 256;
  std::size_t max_inline_bytes = std::size_t{64} << 10;
  std::size_t max_idle_inline_bytes = 4 * kMiB;

  Limits limits;
  std::size_t max_message_bytes = 64 * kMiB;
  std::size_t max_reply_bytes = 64 * kMiB;
  std::size_t max_batch_memory = 256 * kMiB;
  std::size_t max_working_memory = 320 * kMiB;
  std::size_t max_transport_memory = 256 * kMiB;
  std::size_t plan_cache_bytes = 16 * kMiB;
};

}  // namespace partitiond::server
