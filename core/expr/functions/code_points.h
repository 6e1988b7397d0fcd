#pragma once

#include <unistr.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "partitiond/kernels/scalar.h"

// Steps through text that is known to be UTF-8.
namespace partitiond::expr {

inline constexpr std::size_t kMaxCodePointBytes = 4;

constexpr bool IsAsciiByte(char byte) { return (byte & 0x80) == 0; }

// How many code points start in the next eight bytes.
inline std::size_t CodePointsInWord(const char* bytes) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return ((((~word >> 7) | (word >> 6)) & kOnes) * kOnes) >> 56;
}

inline std::size_t CountCodePoints(std::string_view text) {
  std::size_t count = 0;
  for (; text.size() >= 8; text.remove_prefix(8)) count += CodePointsInWord(text.data());
  for (const char byte : text) count += kernels::IsContinuationByte(byte) ? 0 : 1;
  return count;
}

// The bytes of the first `count` code points, or of all if there are fewer.
inline std::size_t BytesOfFirst(std::string_view text, std::uint64_t count) {
  if (count >= text.size()) return text.size();
  std::size_t at = 0;
  for (; count >= 8 && at + 8 <= text.size(); at += 8) count -= CodePointsInWord(&text[at]);
  for (; at < text.size(); ++at) {
    if (!kernels::IsContinuationByte(text[at]) && count-- == 0) break;
  }
  return at;
}

inline std::size_t BytesOfLast(std::string_view text, std::uint64_t count) {
  if (count >= text.size()) return text.size();
  std::size_t at = text.size();
  for (; count > 8 && at >= 8; at -= 8) count -= CodePointsInWord(&text[at - 8]);
  while (count > 0 && at > 0) count -= kernels::IsContinuationByte(text[--at]) ? 0 : 1;
  return text.size() - at;
}

// Removes the first code point of text that is not empty.
inline ucs4_t TakeCodePoint(std::string_view& text) {
  ucs4_t code_point = 0;
  text.remove_prefix(u8_mbtouc_unsafe(
      &code_point, reinterpret_cast<const std::uint8_t*>(text.data()), text.size()));
  return code_point;
}

// Writes a code point that is not a surrogate, and gives its end.
inline char* PutCodePoint(ucs4_t code_point, char* out) {
  return out + u8_uctomb(reinterpret_cast<std::uint8_t*>(out), code_point, kMaxCodePointBytes);
}

constexpr bool IsSurrogate(ucs4_t unit) { return (unit & 0xfffff800) == 0xd800; }
constexpr bool IsSurrogatePair(ucs4_t high, ucs4_t low) {
  return (high & 0xfffffc00) == 0xd800 && (low & 0xfffffc00) == 0xdc00;
}
constexpr ucs4_t JoinSurrogates(ucs4_t high, ucs4_t low) {
  return 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff);
}

}  // namespace partitiond::expr
