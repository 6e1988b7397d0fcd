#include "partitiond/kernels/divide.h"

#include <bit>

#include "partitiond/kernels/scalar.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "partitiond/kernels/divide.cc"
#include "hwy/foreach_target.h"
// What follows is compiled once for each target.
#include "partitiond/kernels/divisor-inl.h"

HWY_BEFORE_NAMESPACE();
namespace partitiond::kernels::HWY_NAMESPACE {

void ModuloOfLow31Bits(std::span<std::uint32_t> hashes, std::int32_t divisor) {
  std::size_t row = 0;
  if (std::has_single_bit(static_cast<std::uint32_t>(divisor))) {
    for (; row + kLanes32 <= hashes.size(); row += kLanes32) {
      const U32s low_bits = hn::And(hn::LoadU(kU32, &hashes[row]), hn::Set(kU32, divisor - 1));
      hn::StoreU(low_bits, kU32, &hashes[row]);
    }
  } else {
    const Divisor by(divisor);
    for (; row + kLanes32 <= hashes.size(); row += kLanes32) {
      const I32s values =
          hn::And(hn::BitCast(kI32, hn::LoadU(kU32, &hashes[row])), hn::Set(kI32, INT32_MAX));
      const I32s remainders = by.Remainders(values, by.OfNonNegative(values));
      hn::StoreU(hn::BitCast(kU32, remainders), kU32, &hashes[row]);
    }
  }
  for (; row < hashes.size(); ++row) hashes[row] = (hashes[row] & INT32_MAX) % divisor;
}

// A 64-bit product takes four vector multiplications, which two lanes do not repay.
template <class T>
constexpr bool kVectorsPay = sizeof(T) == 4 || kLanes64 > 2;

void FloorDivide(std::span<const std::int64_t> values, std::int64_t divisor,
                 std::span<std::int64_t> quotients) {
  const Divisor by(divisor);
  std::size_t row = 0;
#if HWY_CAP_GE256
  for (; row + kLanes64 <= values.size(); row += kLanes64) {
    hn::StoreU(by.Floor(hn::LoadU(kI64, &values[row])), kI64, &quotients[row]);
  }
#endif
  for (; row < values.size(); ++row) quotients[row] = by.Floor(values[row]);
}

bool FloorDivideToInts(std::span<const std::int64_t> values, std::int64_t divisor,
                       std::span<std::int32_t> quotients) {
  const Divisor by(divisor);
  bool fits = true;
  std::size_t row = 0;
#if HWY_CAP_GE256
  I32s lost_bits = hn::Zero(kI32);
  for (; row + kLanes32 <= values.size(); row += kLanes32) {
    const I32s first = hn::BitCast(kI32, by.Floor(hn::LoadU(kI64, &values[row])));
    const I32s second = hn::BitCast(kI32, by.Floor(hn::LoadU(kI64, &values[row + kLanes64])));
    const I32s low = hn::ConcatEven(kI32, second, first);
    const I32s high = hn::ConcatOdd(kI32, second, first);
    lost_bits = hn::Or(lost_bits, hn::Xor(high, hn::BroadcastSignBit(low)));
    hn::StoreU(low, kI32, &quotients[row]);
  }
  fits = hn::AllTrue(kI32, hn::Eq(lost_bits, hn::Zero(kI32)));
#endif
  for (; row < values.size(); ++row) {
    const std::int64_t quotient = by.Floor(values[row]);
    quotients[row] = static_cast<std::int32_t>(quotient);
    fits &= quotient == static_cast<std::int32_t>(quotient);
  }
  return fits;
}

// A multiple that does not fit wraps around, to above its value.
template <class T>
HWY_INLINE bool FloorAllToMultiple(std::span<const T> values, std::int32_t width,
                                   std::span<T> multiples) {
  const Divisor<T> by(width);
  bool fits = true;
  std::size_t row = 0;
  if constexpr (kVectorsPay<T>) {
    const hn::ScalableTag<T> d;
    auto wrapped = hn::FirstN(d, 0);
    for (; row + hn::Lanes(d) <= values.size(); row += hn::Lanes(d)) {
      const auto vector = hn::LoadU(d, &values[row]);
      const auto floored = hn::Sub(vector, by.Remainders(vector, by.Floor(vector)));
      wrapped = hn::Or(wrapped, hn::Gt(floored, vector));
      hn::StoreU(floored, d, &multiples[row]);
    }
    fits = hn::AllFalse(d, wrapped);
  }
  for (; row < values.size(); ++row) {
    fits &= !__builtin_mul_overflow(by.Floor(values[row]), width, &multiples[row]);
  }
  return fits;
}

bool FloorIntsToMultiple(std::span<const std::int32_t> values, std::int32_t width,
                         std::span<std::int32_t> multiples) {
  return FloorAllToMultiple(values, width, multiples);
}

bool FloorLongsToMultiple(std::span<const std::int64_t> values, std::int32_t width,
                          std::span<std::int64_t> multiples) {
  return FloorAllToMultiple(values, width, multiples);
}

// Most decimals fit 64 bits, and need no 128-bit division.
bool FloorDecimalsToMultiple(std::span<const Int128> values, std::int32_t width,
                             std::span<Int128> multiples) {
  const Divisor<std::int64_t> by(width);
  bool fits = true;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const Int128 value = values[row];
    if (const auto low = static_cast<std::int64_t>(value); low == value) {
      multiples[row] = Int128{by.Floor(low)} * width;
    } else {
      fits &= !__builtin_sub_overflow(value, FloorMod(value, width), &multiples[row]);
    }
  }
  return fits;
}

}  // namespace partitiond::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partitiond::kernels {

HWY_EXPORT(ModuloOfLow31Bits);
void ModuloOfLow31Bits(std::span<std::uint32_t> hashes, std::int32_t divisor) {
  HWY_DYNAMIC_DISPATCH(ModuloOfLow31Bits)(hashes, divisor);
}

HWY_EXPORT(FloorDivide);
void FloorDivide(std::span<const std::int64_t> values, std::int64_t divisor,
                 std::span<std::int64_t> quotients) {
  HWY_DYNAMIC_DISPATCH(FloorDivide)(values, divisor, quotients);
}

HWY_EXPORT(FloorDivideToInts);
bool FloorDivideToInts(std::span<const std::int64_t> values, std::int64_t divisor,
                       std::span<std::int32_t> quotients) {
  return HWY_DYNAMIC_DISPATCH(FloorDivideToInts)(values, divisor, quotients);
}

HWY_EXPORT(FloorIntsToMultiple);
bool FloorToMultiple(std::span<const std::int32_t> values, std::int32_t width,
                     std::span<std::int32_t> multiples) {
  return HWY_DYNAMIC_DISPATCH(FloorIntsToMultiple)(values, width, multiples);
}

HWY_EXPORT(FloorLongsToMultiple);
bool FloorToMultiple(std::span<const std::int64_t> values, std::int32_t width,
                     std::span<std::int64_t> multiples) {
  return HWY_DYNAMIC_DISPATCH(FloorLongsToMultiple)(values, width, multiples);
}

HWY_EXPORT(FloorDecimalsToMultiple);
bool FloorToMultiple(std::span<const Int128> values, std::int32_t width,
                     std::span<Int128> multiples) {
  return HWY_DYNAMIC_DISPATCH(FloorDecimalsToMultiple)(values, width, multiples);
}

}  // namespace partitiond::kernels
#endif
