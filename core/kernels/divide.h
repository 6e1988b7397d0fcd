#pragma once

#include <cstdint>
#include <span>

#include "partitiond/base/int128.h"

// Division by one positive divisor, always rounding down.
namespace partitiond::kernels {

// Replaces each hash by (hash & 0x7fffffff) % divisor.
void ModuloOfLow31Bits(std::span<std::uint32_t> hashes, std::int32_t divisor);

void FloorDivide(std::span<const std::int64_t> values, std::int64_t divisor,
                 std::span<std::int64_t> quotients);

// The functions below return false if some result does not fit. That result is then unspecified,
// and the others are right.

bool FloorDivideToInts(std::span<const std::int64_t> values, std::int64_t divisor,
                       std::span<std::int32_t> quotients);

// The greatest multiple of `width` that is not above each value.
bool FloorToMultiple(std::span<const std::int32_t> values, std::int32_t width,
                     std::span<std::int32_t> multiples);
bool FloorToMultiple(std::span<const std::int64_t> values, std::int32_t width,
                     std::span<std::int64_t> multiples);
bool FloorToMultiple(std::span<const Int128> values, std::int32_t width,
                     std::span<Int128> multiples);

}  // namespace partitiond::kernels
