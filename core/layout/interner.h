#pragma once

#include <absl/hash/hash.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "partitiond/base/array.h"
#include "partitiond/base/int128.h"

namespace partitiond {

// Numbers distinct keys from 0, in order of first appearance. Key is an unsigned integer of up to
// 128 bits, or std::string_view.
template <class Key>
class Interner {
 public:
  Interner() : slots_(kInitialSlots, Slot{}) {}

  std::uint32_t size() const { return size_; }

  std::uint32_t IdOf(const Key& key) {
    Slot& slot = Probe(slots_, key);
    if (slot.id_plus_one != 0) return slot.id_plus_one - 1;
    slot = {.key = key, .id_plus_one = ++size_};
    if (size_ > slots_.size() / (slots_.size() < kRoomySlots ? 8 : 2)) Grow();
    return size_ - 1;
  }

 private:
  // A small table is kept sparse: there a probe's mispredicted branch costs more than its memory.
  static constexpr std::size_t kInitialSlots = 64;
  static constexpr std::size_t kRoomySlots = 16'384;

  struct Slot {
    Key key;
    std::uint32_t id_plus_one;
  };

  static std::uint64_t Fold(std::uint64_t left, std::uint64_t right) {
    const Uint128 product = Uint128{left} * right;
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  }

  std::size_t HashOf(const Key& key) const {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    if constexpr (std::is_same_v<Key, std::string_view>) {
      return absl::Hash<Key>()(key);
    } else {
      std::uint64_t hash = Fold(static_cast<std::uint64_t>(key) ^ seed_, kGoldenRatio);
      if constexpr (sizeof(Key) > sizeof hash) hash ^= static_cast<std::uint64_t>(key >> 64);
      return Fold(hash, kGoldenRatio);
    }
  }

  Slot& Probe(Vector<Slot>& slots, const Key& key) const {
    const std::size_t mask = slots.size() - 1;
    for (std::size_t at = HashOf(key);; ++at) {
      Slot& slot = slots[at & mask];
      if (slot.id_plus_one == 0 || slot.key == key) return slot;
    }
  }

  void Grow() {
    Vector<Slot> larger(slots_.size() * 2, Slot{});
    for (const Slot& slot : slots_) {
      if (slot.id_plus_one != 0) Probe(larger, slot.key) = slot;
    }
    slots_ = std::move(larger);
  }

  // Differs between processes, so that no fixed input makes keys collide. Ids do not depend on it.
  std::uint64_t seed_ = absl::Hash<int>()(0);
  Vector<Slot> slots_;
  std::uint32_t size_ = 0;
};

}  // namespace partitiond
