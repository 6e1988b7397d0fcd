#include "partitiond/expr/functions/wide_integer.h"

#include <algorithm>

namespace partitiond::expr {

WideInteger::WideInteger(Int128 value) {
  limbs_.fill(value < 0 ? UINT64_MAX : 0);
  limbs_[0] = static_cast<std::uint64_t>(value);
  limbs_[1] = static_cast<std::uint64_t>(value >> 64);
}

WideInteger WideInteger::operator+(const WideInteger& other) const {
  WideInteger sum;
  Uint128 carry = 0;
  for (std::size_t at = 0; at < kLimbs; ++at, carry >>= 64) {
    carry += Uint128{limbs_[at]} + other.limbs_[at];
    sum.limbs_[at] = static_cast<std::uint64_t>(carry);
  }
  return sum;
}

WideInteger WideInteger::operator-() const {
  WideInteger inverse = *this;
  for (std::uint64_t& limb : inverse.limbs_) limb = ~limb;
  return inverse + 1;
}

WideInteger WideInteger::operator*(const WideInteger& other) const {
  WideInteger product;
  for (std::size_t mine = 0; mine < kLimbs; ++mine) {
    Uint128 carry = 0;
    for (std::size_t at = mine; at < kLimbs; ++at, carry >>= 64) {
      carry += (Uint128{limbs_[mine]} * other.limbs_[at - mine]) + product.limbs_[at];
      product.limbs_[at] = static_cast<std::uint64_t>(carry);
    }
  }
  return product;
}

// Each step takes away a multiple that doubles estimate from below, which settles about 45 bits.
WideInteger WideInteger::operator/(const WideInteger& divisor) const {
  if (is_negative()) return -(-*this / divisor);
  if (divisor.is_negative()) return -(*this / -divisor);
  constexpr double kMargin = 1 + 0x1p-46;
  const double above_divisor = divisor.Approximate() * kMargin;
  WideInteger quotient;
  for (WideInteger rest = *this; !(rest < divisor);) {
    const WideInteger step = Floor(std::max(rest.Approximate() / above_divisor, 1.0));
    rest = rest - (step * divisor);
    quotient = quotient + step;
  }
  return quotient;
}

std::optional<Int128> WideInteger::Narrow() const {
  const auto low = static_cast<Int128>((Uint128{limbs_[1]} << 64) | limbs_[0]);
  return WideInteger(low).limbs_ == limbs_ ? std::optional(low) : std::nullopt;
}

double WideInteger::Approximate() const {
  double value = 0;
  for (std::size_t at = kLimbs; at-- > 0;)
    value = (value * 0x1p64) + static_cast<double>(limbs_[at]);
  return value;
}

WideInteger WideInteger::Floor(double value) {
  WideInteger whole;
  double unit = 0x1p256;
  for (std::size_t at = kLimbs; at-- > 0; unit /= 0x1p64) {
    whole.limbs_[at] = static_cast<std::uint64_t>(value / unit);
    value -= static_cast<double>(whole.limbs_[at]) * unit;
  }
  return whole;
}

}  // namespace partitiond::expr
