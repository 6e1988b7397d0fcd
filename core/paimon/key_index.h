#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <memory>
#include <span>

#include "partitiond/base/index_room.h"
#include "partitiond/column/column.h"
#include "partitiond/paimon/places.h"
#include "partitiond/paimon/scratch_store.h"

namespace partitiond::paimon {

// The place of each primary key of a KEY_DYNAMIC table: in memory while it fits, then on disk.
class KeyIndex {
 public:
  // A cell for each key, which holds its place or kNoPlace. Equal keys share a cell.
  using Edit = absl::FunctionRef<absl::Status(std::span<PlaceId* const> cells)>;

  // Keys in memory are charged to the scope that the index is made in.
  explicit KeyIndex(IndexRoom room);
  ~KeyIndex();

  // Keeps what `edit` writes to the cells, unless it or this fails or throws.
  absl::Status Update(const Column& keys, Edit edit);

  // Runs `grow`. If that fails for want of index memory, moves the keys to disk and runs it again.
  absl::Status WithRoom(absl::FunctionRef<absl::Status()> grow);

 private:
  class KeyTable;

  absl::Status UpdateInMemory(const Column& keys, Edit edit);
  absl::Status UpdateOnDisk(const Column& keys, Edit edit);
  absl::Status MoveToDisk();

  IndexRoom room_;
  // One of the two is set.
  std::unique_ptr<KeyTable> memory_;
  std::unique_ptr<ScratchStore> disk_;
};

}  // namespace partitiond::paimon
