#pragma once

#include <memory>
#include <string>

#include "partitiond/base/work.h"

namespace partitiond {

// Where an index that outlives its batches may be kept. A null budget sets no limit.
struct IndexRoom {
  std::shared_ptr<MemoryBudget> memory;
  // Where an index of whole keys moves once `memory` is used up. Empty refuses the batch instead.
  std::string scratch_dir;
  // The keys there, and the buffers and caches that they need.
  std::shared_ptr<MemoryBudget> scratch_bytes;
  std::shared_ptr<MemoryBudget> scratch_memory;
};

}  // namespace partitiond
