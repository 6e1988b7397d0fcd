#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

// Operators over whole columns, for the types that the baseline instruction set handles poorly.
// Of `lefts` and `rights`, one may hold a single value that stands for every row.
namespace partitiond::kernels {

// Calls `visit(row, left, right)`. It is always inlined, so that it takes its caller's target.
template <class Values, class Visit>
[[gnu::always_inline]] inline void ForEachPair(const Values lefts, const Values rights,
                                               std::size_t count, Visit visit) {
  if (rights.size() != count) {
    const auto constant = rights[0];
    for (std::size_t row = 0; row < count; ++row) visit(row, lefts[row], constant);
  } else if (lefts.size() != count) {
    const auto constant = lefts[0];
    for (std::size_t row = 0; row < count; ++row) visit(row, constant, rights[row]);
  } else {
    for (std::size_t row = 0; row < count; ++row) visit(row, lefts[row], rights[row]);
  }
}

// a < b, or else a = b. NaN equals itself, and is above every other number.
template <bool kIsOrder, class T>
bool Relates(T a, T b) {
  if constexpr (!std::is_floating_point_v<T>) {
    return kIsOrder ? a < b : a == b;
  } else if constexpr (kIsOrder) {
    return (int{!(a >= b)} & int{!std::isnan(a)}) != 0;
  } else {
    return (int{a == b} | (int{std::isnan(a)} & int{std::isnan(b)})) != 0;
  }
}

// Relates for each row, or its opposite, as 0 or 1.
template <class Values>
[[gnu::always_inline]] inline void RelateEach(bool is_order, bool negates, Values lefts,
                                              Values rights, std::span<std::uint8_t> answers) {
  const std::uint8_t flip = negates ? 1 : 0;
  std::uint8_t* const out = answers.data();
  if (is_order) {
    ForEachPair(lefts, rights, answers.size(), [=](std::size_t row, auto a, auto b) {
      out[row] = std::uint8_t{Relates<true>(a, b)} ^ flip;
    });
  } else {
    ForEachPair(lefts, rights, answers.size(), [=](std::size_t row, auto a, auto b) {
      out[row] = std::uint8_t{Relates<false>(a, b)} ^ flip;
    });
  }
}
void RelateEach(bool is_order, bool negates, std::span<const std::int64_t> lefts,
                std::span<const std::int64_t> rights, std::span<std::uint8_t> answers);
void RelateEach(bool is_order, bool negates, std::span<const double> lefts,
                std::span<const double> rights, std::span<std::uint8_t> answers);

// Returns whether all factors fit 32 bits. If not, the products mean nothing.
bool MultiplySmall(std::span<const std::int64_t> lefts, std::span<const std::int64_t> rights,
                   std::span<std::int64_t> products);

// For each row, the value of `taken` if its flag is not 0, and else that of `other`.
template <class T>
[[gnu::always_inline]] inline void Blend(std::span<const std::uint8_t> flags, const T* taken,
                                         const T* other, T* out) {
  for (std::size_t row = 0; row < flags.size(); ++row) {
    const T first = taken[row];
    const T second = other[row];
    out[row] = flags[row] != 0 ? first : second;
  }
}
void Blend(std::span<const std::uint8_t> flags, const std::int64_t* taken,
           const std::int64_t* other, std::int64_t* out);
void Blend(std::span<const std::uint8_t> flags, const double* taken, const double* other,
           double* out);

}  // namespace partitiond::kernels
