#include "partitiond/paimon/key_index.h"

#include <absl/cleanup/cleanup.h>
#include <absl/hash/hash.h>

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "partitiond/base/error.h"
#include "partitiond/paimon/line_table.h"

namespace partitiond::paimon {
namespace {

constexpr std::size_t kKeysPerCheckpoint = 65'536;

// A key's record is these words, and then its bytes.
enum : std::uint8_t { kPlaceWord, kSizeWord, kHeaderWords };

std::string_view KeyOf(const PlaceId* cell) {
  return {reinterpret_cast<const char*>(cell + kHeaderWords), cell[kSizeWord]};
}

}  // namespace

// Keys in memory. Records never move, so a pointer to one is its key's cell.
class KeyIndex::KeyTable {
 public:
  // Adds the keys that it lacks, with no place.
  Vector<PlaceId*> CellsOf(const Column& keys) {
    const kernels::ByteRanges bytes = keys.bytes();
    Vector<std::uint32_t> hashes(keys.size());
    for (std::size_t row = 0; row < keys.size(); ++row)
      hashes[row] = absl::Hash<std::string_view>()(bytes[row]) >> 32;
    Vector<PlaceId*> cells(keys.size());
    for (std::size_t row = 0; row < keys.size(); ++row) {
      addresses_.Prefetch(row, keys.size(), [&](std::size_t next) { return hashes[next]; });
      const Address* known = addresses_.Find(
          hashes[row], [&](Address address) { return KeyOf(CellAt(address)) == bytes[row]; });
      cells[row] =
          CellAt(known != nullptr ? *known : addresses_.Add(hashes[row], Append(bytes[row])));
    }
    return cells;
  }

  // Calls `visit` with the cells of about `count` keys at a time, in the keys' order.
  absl::Status VisitSorted(std::size_t count,
                           absl::FunctionRef<absl::Status(std::span<PlaceId* const>)> visit) {
    Vector<PlaceId*> cells;
    for (std::size_t segment = 0; segment < addresses_.segment_count(); ++segment) {
      addresses_.ForEachIn(
          segment, [&](std::uint32_t, Address address) { cells.push_back(CellAt(address)); });
      if (cells.size() < count && segment + 1 < addresses_.segment_count()) continue;
      std::ranges::sort(cells, {}, KeyOf);
      PARTITIOND_RETURN_IF_ERROR(visit(cells));
      cells.clear();
    }
    return absl::OkStatus();
  }

 private:
  // A block's number, and then a word's position in it.
  using Address = std::uint32_t;
  static constexpr int kPositionBits = 14;
  static constexpr std::size_t kBlockWords = std::size_t{1} << kPositionBits;
  static constexpr std::size_t kMaxBlocks = std::size_t{1} << (32 - kPositionBits);

  PlaceId* CellAt(Address address) {
    return &blocks_[address >> kPositionBits][address % kBlockWords];
  }

  Address Append(std::string_view key) {
    const std::size_t words = kHeaderWords + ((key.size() + sizeof(PlaceId) - 1) / sizeof(PlaceId));
    if (blocks_.empty() || used_ + words > blocks_.back().size()) {
      if (blocks_.size() == kMaxBlocks) {
        throw WorkStopped(LimitError("the size in bytes of one index's keys in memory",
                                     kMaxBlocks * kBlockWords * sizeof(PlaceId),
                                     "max-index-memory"));
      }
      blocks_.emplace_back(std::max(words, kBlockWords), blocks_.get_allocator());
      used_ = 0;
    }
    const Address address =
        ((blocks_.size() - 1) << kPositionBits) + std::exchange(used_, used_ + words);
    PlaceId* cell = CellAt(address);
    cell[kPlaceWord] = kNoPlace;
    cell[kSizeWord] = key.size();
    key.copy(reinterpret_cast<char*>(cell + kHeaderWords), key.size());
    return address;
  }

  LineTable<Address> addresses_;
  Vector<Vector<PlaceId>> blocks_;
  std::size_t used_ = 0;  // words of the last block
};

KeyIndex::KeyIndex(IndexRoom room)
    : room_(std::move(room)), memory_(std::make_unique<KeyTable>()) {}
KeyIndex::~KeyIndex() = default;

absl::Status KeyIndex::WithRoom(absl::FunctionRef<absl::Status()> grow) {
  absl::Status status = CatchStop(grow);
  std::optional<Fault> fault = FaultOf(status);
  if (!fault || fault->limit != "max-index-memory" || disk_ != nullptr) return status;
  if (room_.scratch_dir.empty()) {
    fault->cause += ", and there is no scratch directory to move the index to (--scratch-dir)";
    return Error(*fault);
  }
  PARTITIOND_RETURN_IF_ERROR(MoveToDisk());
  return grow();
}

absl::Status KeyIndex::Update(const Column& keys, Edit edit) {
  return disk_ != nullptr ? UpdateOnDisk(keys, edit) : UpdateInMemory(keys, edit);
}

absl::Status KeyIndex::UpdateInMemory(const Column& keys, Edit edit) {
  const Vector<PlaceId*> cells = memory_->CellsOf(keys);
  Vector<PlaceId> before(cells.size());
  std::ranges::transform(cells, before.begin(), [](const PlaceId* cell) { return *cell; });
  absl::Cleanup undo = [&] {
    for (std::size_t row = 0; row < cells.size(); ++row) *cells[row] = before[row];
  };
  PARTITIOND_RETURN_IF_ERROR(edit(cells));
  std::move(undo).Cancel();
  return absl::OkStatus();
}

absl::Status KeyIndex::UpdateOnDisk(const Column& keys, Edit edit) {
  disk_->ReserveToGrow();
  KeyTable batch;
  const Vector<PlaceId*> cells = batch.CellsOf(keys);
  return batch.VisitSorted(SIZE_MAX, [&](std::span<PlaceId* const> distinct) {
    Vector<PlaceId> before(distinct.size());
    for (std::size_t at = 0; at < distinct.size(); ++at) {
      if (at % kKeysPerCheckpoint == 0) WorkScope::Checkpoint();
      PARTITIOND_ASSIGN_OR_RETURN(before[at] = *distinct[at], disk_->Get(KeyOf(distinct[at])));
    }
    PARTITIOND_RETURN_IF_ERROR(edit(cells));
    Vector<ScratchStore::Entry> changes;
    for (std::size_t at = 0; at < distinct.size(); ++at) {
      if (*distinct[at] != before[at])
        changes.push_back({KeyOf(distinct[at]), *distinct[at], before[at] == kNoPlace});
    }
    return disk_->Put(changes);
  });
}

absl::Status KeyIndex::MoveToDisk() {
  // Longer sorted runs leave LevelDB less to merge, but a run must fit beside the full index. This
  // stops a segment or more short of a power of two, at which its vector would double.
  constexpr std::size_t kKeysPerRun = 1'000'000;
  constexpr std::size_t kBytesPerWrite = std::size_t{256} << 10;
  PARTITIOND_ASSIGN_OR_RETURN(std::unique_ptr<ScratchStore> disk, ScratchStore::Create(room_));
  PARTITIOND_RETURN_IF_ERROR(
      memory_->VisitSorted(kKeysPerRun, [&](std::span<PlaceId* const> cells) {
        Vector<ScratchStore::Entry> entries;
        std::size_t bytes = 0;
        for (const PlaceId* cell : cells) {
          if (*cell == kNoPlace) continue;
          entries.push_back({KeyOf(cell), *cell, true});
          bytes += cell[kSizeWord];
          if (bytes < kBytesPerWrite) continue;
          WorkScope::Checkpoint();
          PARTITIOND_RETURN_IF_ERROR(disk->Put(entries));
          entries.clear();
          bytes = 0;
        }
        return disk->Put(entries);
      }));
  disk_ = std::move(disk);
  memory_.reset();
  return absl::OkStatus();
}

}  // namespace partitiond::paimon
