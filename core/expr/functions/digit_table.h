#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace partitiond::expr {

// Each byte's position in one of some alphabets. Negative for a byte in none.
class DigitTable {
 public:
  constexpr DigitTable(std::initializer_list<std::string_view> alphabets) {
    values_.fill(-1);
    for (const std::string_view alphabet : alphabets) {
      for (std::size_t at = 0; at < alphabet.size(); ++at)
        values_[static_cast<std::uint8_t>(alphabet[at])] = static_cast<std::int16_t>(at);
    }
  }

  constexpr int operator[](char byte) const { return values_[static_cast<std::uint8_t>(byte)]; }
  constexpr bool Has(char byte) const { return (*this)[byte] >= 0; }

 private:
  std::array<std::int16_t, 256> values_{};
};

inline constexpr std::string_view kLowerHexAlphabet = "0123456789abcdef";
inline constexpr std::string_view kUpperHexAlphabet = "0123456789ABCDEF";
inline constexpr DigitTable kHexDigitTable{kLowerHexAlphabet, kUpperHexAlphabet};

// The byte that two hex digits spell. Negative if they are not that.
constexpr int HexPairValue(const char* digits) {
  return (kHexDigitTable[digits[0]] * 16) | kHexDigitTable[digits[1]];
}

}  // namespace partitiond::expr
