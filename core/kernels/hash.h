#pragma once

#include <cstdint>
#include <span>

#include "partitiond/base/int128.h"
#include "partitiond/kernels/byte_ranges.h"

// Murmur3 x86 32-bit of each value. Here and in the other kernels, outputs are as long as inputs,
// spans need only their element's alignment, and any bit pattern is a safe input.
namespace partitiond::kernels {

// Of 8 little-endian bytes; ints are sign-extended first.
void HashLongs(std::span<const std::int64_t> values, std::uint32_t seed,
               std::span<std::uint32_t> hashes);
void HashIntsAsLongs(std::span<const std::int32_t> values, std::uint32_t seed,
                     std::span<std::uint32_t> hashes);

// Of the shortest big-endian two's complement.
void HashDecimals(std::span<const Int128> values, std::uint32_t seed,
                  std::span<std::uint32_t> hashes);

void HashBytes(const ByteRanges& values, std::uint32_t seed, std::span<std::uint32_t> hashes);

// Hashing a piece at a time: each state starts as the seed, takes in its row's 8-byte words, and is
// then finished with the row's size.
void MixWords(std::span<const std::uint64_t> words, std::span<std::uint32_t> states);
// Takes in each value of 8 bytes or more, padded with zeros to whole words.
void MixLongValues(const ByteRanges& values, std::span<std::uint32_t> states);
void FinishHashes(std::span<const std::uint32_t> byte_counts, std::span<std::uint32_t> states);

}  // namespace partitiond::kernels
