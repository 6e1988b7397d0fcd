#include "partitiond/service/heap.h"

#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "partitiond/telemetry/process.h"

namespace partitiond::server {

void TuneAllocator() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  // With an arena for each thread, each would keep its own high-water mark.
  mallopt(M_ARENA_MAX, 1);
}

// Kept blocks may use what the transport does not, since it will reuse them as it grows.
HeapTrimmer::HeapTrimmer(const Handler& handler)
    : handler_(handler), allowance_(handler.settings().max_transport_memory) {}

std::size_t HeapTrimmer::Unmetered() const {
  const std::size_t resident = ResidentBytes();
  return resident - std::min(resident, handler_.working_memory_bytes());
}

void HeapTrimmer::TrimIfNeeded() {
  // Asking the kernel is slow, and a thread touches only a few MiB of new memory in this time.
  constexpr std::chrono::milliseconds kPause(1);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_look_.load()) return;
  next_look_ = now + kPause;
  std::size_t unmetered = Unmetered();
  if (unmetered > threshold_) {
    malloc_trim(0);
    unmetered = Unmetered();
  } else if (unmetered > allowance_) {
    return;
  }
  // What a trim leaves is in use, so another is pointless until there is more.
  threshold_ = std::max(allowance_, unmetered + (8 * Settings::kMiB));
}

Backstop::Backstop(const Settings& settings, std::function<void()> relieve) {
  constexpr std::size_t kMargin = 48 * Settings::kMiB;
  constexpr std::chrono::milliseconds kPause(25);
  const std::size_t ceiling = settings.max_working_memory + settings.max_transport_memory +
                              settings.plan_cache_bytes + kMargin;
  thread_ = std::jthread([=, relieve = std::move(relieve)](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(kPause)) {
      if (ResidentBytes() > ceiling) malloc_trim(0);
      if (ResidentBytes() > ceiling) relieve();
    }
  });
}

}  // namespace partitiond::server
