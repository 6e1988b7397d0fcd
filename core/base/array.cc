#include "partitiond/base/array.h"

namespace partitiond {
namespace {

// Each stage of a large batch starts with an allocation at least this big.
constexpr std::size_t kCheckpointBytes = std::size_t{64} << 10;

// About what malloc and an Array's owner add, which matters when there are many small ones.
constexpr std::size_t kOverheadBytes = 96;

}  // namespace

void* AllocateMetered(MemoryBudget* budget, std::size_t bytes) {
  if (bytes >= kCheckpointBytes) WorkScope::Checkpoint();
  if (budget != nullptr) {
    if (absl::Status status = budget->Charge(bytes + kOverheadBytes); !status.ok()) {
      throw WorkStopped(std::move(status));
    }
  }
  return ::operator new(bytes);
}

void FreeMetered(MemoryBudget* budget, void* memory, std::size_t bytes) {
  ::operator delete(memory);
  if (budget != nullptr) budget->Release(bytes + kOverheadBytes);
}

}  // namespace partitiond
