#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "partitiond/column/column.h"

// The order of values: bytes unsigned, false before true, -0.0 before 0.0, and NaN greatest.
namespace partitiond {

// An unsigned integer of the value's width that compares as the value does.
template <class T>
auto Ordinal(T value) {
  if constexpr (std::is_same_v<T, Int128>) {
    return static_cast<Uint128>(value) ^ (Uint128{1} << 127);
  } else if constexpr (std::is_unsigned_v<T>) {
    return value;
  } else {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    constexpr Bits kSign = Bits{1} << ((8 * sizeof(T)) - 1);
    const auto bits = std::bit_cast<Bits>(Canonical(value));
    return std::is_floating_point_v<T> && bits >= kSign ? ~bits : bits ^ kSign;
  }
}

// Negative, zero or positive. The columns have one type, and neither value is null.
int CompareValues(const Column& left, std::size_t left_row, const Column& right,
                  std::size_t right_row);

bool IsNan(const Column& column, std::size_t row);

// The values in order, each once. None is null.
Column SortedDistinct(const Column& values);

// The values that are in both. Each is in order, and has no repeats or nulls.
Column CommonValues(const Column& left, const Column& right);

}  // namespace partitiond
