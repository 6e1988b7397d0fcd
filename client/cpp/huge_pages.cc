#include "partitiond/client/huge_pages.h"

#include <linux/mman.h>
#include <sys/mman.h>

#include <memory>

namespace partitiond::client {

// The mapping is never touched, so a full volume or a shrunken file cannot raise SIGBUS.
void RequestHugePages(int descriptor, std::size_t size) {
  const std::size_t reserved = size + kHugePageBytes;
  void* const range = mmap(nullptr, reserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (range == MAP_FAILED) return;
  void* aligned = range;
  std::size_t room = reserved;
  std::align(kHugePageBytes, size, aligned, room);
  if (mmap(aligned, size, PROT_READ, MAP_SHARED | MAP_FIXED, descriptor, 0) != MAP_FAILED)
    madvise(aligned, size, MADV_COLLAPSE);
  munmap(range, reserved);
}

}  // namespace partitiond::client
