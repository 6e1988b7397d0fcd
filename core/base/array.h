#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "partitiond/base/work.h"

namespace partitiond {

// Throws WorkStopped if `budget`, which may be null, has no room.
void* AllocateMetered(MemoryBudget* budget, std::size_t bytes);
void FreeMetered(MemoryBudget* budget, void* memory, std::size_t bytes);

// Charges the budget of the WorkScope it was made in, and leaves new elements uninitialized.
template <class T>
class MeteredAllocator {
 public:
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;

  MeteredAllocator() = default;
  // Declared so that a move copies: an allocator must stay usable once moved from.
  MeteredAllocator(const MeteredAllocator&) = default;
  MeteredAllocator& operator=(const MeteredAllocator&) = default;
  template <class U>
  MeteredAllocator(const MeteredAllocator<U>& other) : budget_(other.budget()) {}

  T* allocate(std::size_t count) {
    return static_cast<T*>(AllocateMetered(budget_.get(), count * sizeof(T)));
  }
  void deallocate(T* memory, std::size_t count) {
    FreeMetered(budget_.get(), memory, count * sizeof(T));
  }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }

  const std::shared_ptr<MemoryBudget>& budget() const { return budget_; }
  bool operator==(const MeteredAllocator&) const = default;

 private:
  std::shared_ptr<MemoryBudget> budget_ = WorkScope::CurrentBudget();
};

// The container for all that grows with a batch. `Vector<int>(n)` does not zero its elements.
template <class T>
using Vector = std::vector<T, MeteredAllocator<T>>;

// Immutable values that are cheap to copy: either shared, or borrowed from the caller's batch.
template <class T>
class Array {
 public:
  using value_type = T;

  Array() = default;
  Array(Vector<T>&& values) {
    auto owned = std::make_shared<const Vector<T>>(std::move(values));
    values_ = *owned;
    owner_ = std::move(owned);
  }
  // `values` must outlive every copy.
  static Array Borrow(std::span<const T> values) { return Array(nullptr, values); }

  const T* data() const { return values_.data(); }
  std::size_t size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }
  const T& operator[](std::size_t index) const { return values_[index]; }

  Array Slice(std::size_t first, std::size_t count) const {
    return Array(owner_, values_.subspan(first, count));
  }
  // The same bytes as values of another type, for which they must be aligned.
  template <class U>
  Array<U> As() const {
    return Array<U>(owner_, {reinterpret_cast<const U*>(data()), values_.size_bytes() / sizeof(U)});
  }

 private:
  template <class U>
  friend class Array;

  Array(std::shared_ptr<const void> owner, std::span<const T> values)
      : owner_(std::move(owner)), values_(values) {}

  std::shared_ptr<const void> owner_;
  std::span<const T> values_;
};

}  // namespace partitiond
