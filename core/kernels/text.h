#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "partitiond/kernels/byte_ranges.h"

namespace partitiond::kernels {

bool IsAscii(std::string_view bytes);
bool IsUtf8(std::string_view bytes);

// Where each value ends once cut to `width` bytes.
void PrefixOfBytes(const ByteRanges& values, std::int32_t width, std::span<std::uint32_t> ends);

// Where each value ends once cut to `width` code points. For a value that is not UTF-8, somewhere
// within it.
void PrefixOfCodePoints(const ByteRanges& values, std::int32_t width,
                        std::span<std::uint32_t> ends);

}  // namespace partitiond::kernels
