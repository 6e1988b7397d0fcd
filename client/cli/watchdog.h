#pragma once

namespace partitiond::cli {

// Ends the process as unreachable if the watchdog is still alive a second past the timeout.
// gRPC 1.51 cannot interrupt a write to a frozen server, whatever the deadline. One at a time.
class Watchdog {
 public:
  explicit Watchdog(double timeout_seconds);
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
};

}  // namespace partitiond::cli
