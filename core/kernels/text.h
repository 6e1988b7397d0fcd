#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "partitiond/kernels/byte_ranges.h"

namespace partitiond::kernels {

bool IsAscii(std::string_view bytes);
bool IsUtf8(std::string_view bytes);

inline constexpr std::size_t kMarkedBlock = 64;

// Sets a bit for each byte, least significant first. In `text_ends`: whether it is a quote, a
// backslash or a control character. In `word_ends`: whether it is anything but an ASCII letter, a
// digit, a sign or a point. The size of `bytes` is a multiple of kMarkedBlock.
void MarkJsonEnds(std::string_view bytes, std::span<std::uint8_t> text_ends,
                  std::span<std::uint8_t> word_ends);

// Where each value ends once cut to `width` bytes.
void PrefixOfBytes(const ByteRanges& values, std::int32_t width, std::span<std::uint32_t> ends);

// Where each value ends once cut to `width` code points. For a value that is not UTF-8, somewhere
// within it.
void PrefixOfCodePoints(const ByteRanges& values, std::int32_t width,
                        std::span<std::uint32_t> ends);

}  // namespace partitiond::kernels
