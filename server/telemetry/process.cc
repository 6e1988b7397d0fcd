#include "partitiond/telemetry/process.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace partitiond::server {

std::size_t ResidentBytes() {
  // Kept open, since large batches ask often and descriptors can run out.
  static const int kPageCounts = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  std::array<char, 128> text{};
  if (pread(kPageCounts, text.data(), text.size() - 1, 0) <= 0) return 0;
  return std::strtoull(std::strchr(text.data(), ' '), nullptr, 10) * getpagesize();
}

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

}  // namespace partitiond::server
