#pragma once

#include <absl/status/status.h>

#include <chrono>
#include <optional>

#include "partitiond/client/options.h"

// Which failures to try again, and when.
namespace partitiond::client {

using Deadline = std::chrono::steady_clock::time_point;

// Whether the same request may succeed later.
bool IsTransient(const absl::Status& status);

// The time allowed for one call, or one step of a stream, across all its attempts.
class Attempts {
 public:
  explicit Attempts(const ClientOptions& options);

  Deadline deadline() const { return deadline_; }
  // Sleeps before the next attempt, for longer each time. False, at once, if time is up.
  bool Pause();

 private:
  Deadline deadline_;
  std::chrono::milliseconds retry_for_;
  std::optional<Deadline> last_start_;
  std::chrono::milliseconds longest_pause_{20};
};

}  // namespace partitiond::client
