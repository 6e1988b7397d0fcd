#include "partitiond/client/retry.h"

#include <algorithm>
#include <random>
#include <thread>

#include "partitiond/base/error.h"

namespace partitiond::client {
namespace {

using std::chrono::milliseconds;

// milliseconds::max() would overflow the clock.
Deadline After(milliseconds wait) {
  return Deadline::clock::now() + std::min<milliseconds>(wait, std::chrono::years(10));
}

}  // namespace

bool IsTransient(const absl::Status& status) {
  if (const auto fault = FaultOf(status)) return fault->reason == Reason::kOverloaded;
  // gRPC's own failures differ only in their text.
  const auto says = [&](const char* words) {
    return status.message().find(words) != absl::string_view::npos;
  };
  switch (status.code()) {
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kCancelled:  // by a server that is out of time to stop
      return true;
    case absl::StatusCode::kResourceExhausted:  // a memory quota, unless it is a size limit
      return !says("larger than max");
    case absl::StatusCode::kInternal:
    case absl::StatusCode::kUnknown:
      return says("RST_STREAM") || says("Stream removed");
    default:
      return false;
  }
}

Attempts::Attempts(const ClientOptions& options)
    : deadline_(After(options.timeout)), retry_for_(options.retry_for) {}

bool Attempts::Pause() {
  if (!last_start_) last_start_ = std::min(deadline_, After(retry_for_));
  // Chance keeps the clients of a restarted server from all coming back at once.
  std::random_device chance;
  const milliseconds pause(
      std::uniform_int_distribution(longest_pause_.count() / 2, longest_pause_.count())(chance));
  if (After(pause) >= *last_start_) return false;
  std::this_thread::sleep_for(pause);
  longest_pause_ = std::min(2 * longest_pause_, milliseconds(500));
  return true;
}

}  // namespace partitiond::client
