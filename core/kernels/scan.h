#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "partitiond/base/int128.h"

// Single passes that checking and grouping are made of.
namespace partitiond::kernels {

template <class T>
struct Extent {
  T min;
  T max;
};

// `values` is not empty.
Extent<std::int32_t> ExtentOf(std::span<const std::int32_t> values);
Extent<std::int64_t> ExtentOf(std::span<const std::int64_t> values);
Extent<std::uint64_t> ExtentOf(std::span<const std::uint64_t> values);

// The greatest of ends[i] - begins[i], or 0 if there are none.
std::uint32_t LongestRange(std::span<const std::uint32_t> begins,
                           std::span<const std::uint32_t> ends);

// Whether no value is below the one before it.
bool IsAscending(std::span<const std::uint32_t> values);

// Whether -bound < value < bound for all values. `bound` is positive.
bool AllWithin(std::span<const Int128> values, Int128 bound);

// Expands `flags.size()` bits, least significant first and starting at `first_bit`, to bytes of 0
// or 1. Returns whether all are 1.
bool UnpackBits(std::span<const std::uint8_t> bitmap, std::size_t first_bit,
                std::span<std::uint8_t> flags);

// key = key * radix + (digit - zero) for each key, wrapping.
void AppendDigits(std::span<const std::int32_t> digits, std::int32_t zero, std::uint32_t radix,
                  std::span<std::uint32_t> keys);

}  // namespace partitiond::kernels
