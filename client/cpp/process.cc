#include "partitiond/client/process.h"

#include <absl/synchronization/mutex.h>
#include <malloc.h>

namespace partitiond::client {

void TuneProcess() {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
}

}  // namespace partitiond::client
