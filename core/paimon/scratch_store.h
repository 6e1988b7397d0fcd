#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "partitiond/base/index_room.h"
#include "partitiond/paimon/places.h"

namespace partitiond::paimon {

// Keys and their places on disk, in a folder that is deleted with the store.
class ScratchStore {
 public:
  struct Entry {
    std::string_view key;
    PlaceId place;
    bool is_new;
  };

  static absl::StatusOr<std::unique_ptr<ScratchStore>> Create(const IndexRoom& room);
  // Deletes the stores that killed processes left. Those of running ones are locked, and stay.
  static absl::Status DeleteAbandoned(const std::string& scratch_dir);

  virtual ~ScratchStore() = default;

  // Takes the rest of the store's memory, once. A new store has only enough to take in an index,
  // since the two must fit side by side.
  virtual void ReserveToGrow() = 0;

  // Both are much faster for keys that come in order.
  virtual absl::StatusOr<PlaceId> Get(std::string_view key) const = 0;
  // Writes all or nothing.
  virtual absl::Status Put(std::span<const Entry> entries) = 0;
};

}  // namespace partitiond::paimon
