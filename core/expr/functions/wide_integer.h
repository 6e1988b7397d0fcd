#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "partitiond/base/int128.h"

namespace partitiond::expr {

// A signed integer of 320 bits, for the steps of a decimal calculation. It holds 96 digits.
class WideInteger {
 public:
  WideInteger(Int128 value = 0);

  WideInteger operator+(const WideInteger& other) const;
  WideInteger operator-(const WideInteger& other) const { return *this + -other; }
  WideInteger operator-() const;
  WideInteger operator*(const WideInteger& other) const;
  // As for built-in integers. The divisor is not zero.
  WideInteger operator/(const WideInteger& divisor) const;
  WideInteger operator%(const WideInteger& divisor) const {
    return *this - (*this / divisor * divisor);
  }
  bool operator<(const WideInteger& other) const { return (*this - other).is_negative(); }

  std::optional<Int128> Narrow() const;

 private:
  static constexpr std::size_t kLimbs = 5;

  bool is_negative() const { return static_cast<std::int64_t>(limbs_.back()) < 0; }
  // Neither takes a negative number.
  double Approximate() const;
  static WideInteger Floor(double value);

  std::array<std::uint64_t, kLimbs> limbs_;  // least significant first
};

}  // namespace partitiond::expr
