#include "partitiond/kernels/divide.h"

#include <algorithm>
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

void FloorDivide(std::span<const std::int64_t> values, std::int64_t divisor,
                 std::span<std::int64_t> quotients) {
  const Divisor by(divisor);
  std::size_t row = 0;
#if HWY_CAP_GE256  // Two lanes do not repay the four multiplications of a 64-bit product.
  for (; row + kLanes64 <= values.size(); row += kLanes64) {
    hn::StoreU(by.Floor(hn::LoadU(kI64, &values[row])), kI64, &quotients[row]);
  }
#endif
  for (; row < values.size(); ++row) quotients[row] = by.Floor(values[row]);
}

#if HWY_TARGET != HWY_SCALAR

// Divides whole vectors as doubles, in a third of the steps that integers take. Returns the number
// of rows done, which is 0 if a quotient does not fit or might not be exact.
//
// A shift divides by the power of two in the divisor, which leaves n and an odd d. Then
// (n - (d - 1) / 2) / d is at least 1 / 2d from a tie and rounds to floor(n / d). With n and d
// below 2^50, the errors of 1 / d and of the product are less than that. For days of microseconds,
// and hours or days of nanoseconds, the shift brings every int64 into that range.
HWY_INLINE std::size_t FloorDivideAsDoubles(std::span<const std::int64_t> values,
                                            std::uint64_t divisor,
                                            std::span<std::int32_t> quotients) {
  constexpr int kExactBits = 50;
  const int shift = std::countr_zero(divisor);
  const std::uint64_t odd = divisor >> shift;
  if (odd >> kExactBits != 0) return 0;

  // From 2^52 to 2^53, doubles are the integers, and their low bits count from 2^52. Biases keep
  // numerators and quotients positive, so one out of range shows in its high bits.
  constexpr double kUnits = 0x1p52;
  constexpr double kZeroQuotient = kUnits + 0x1p51 + 0x1p31;
  const std::uint64_t bias = std::uint64_t{1} << std::min(kExactBits + shift, 63);
  const std::uint64_t excess = (bias >> shift) + (odd / 2);
  const hn::ScalableTag<double> f64;
  const auto zero_numerator = hn::Set(f64, kUnits + static_cast<double>(excess));
  const auto reciprocal = hn::Set(f64, 1 / static_cast<double>(odd));
  const U32s high_if_fits = hn::Set(kU32, std::bit_cast<std::uint64_t>(kZeroQuotient) >> 32);

  U64s numerator_bits = hn::Zero(kU64);
  U32s overflow_bits = hn::Zero(kU32);
  std::size_t row = 0;
  for (; row + kLanes32 <= values.size(); row += kLanes32) {
    U32s halves[2];  // std::array's constructor would be compiled without NEON's target flags.
    HWY_UNROLL(2)
    for (std::size_t half = 0; half < 2; ++half) {
      const U64s longs = hn::BitCast(kU64, hn::LoadU(kI64, &values[row + (half * kLanes64)]));
      const U64s biased = hn::ShiftRightSame(hn::Add(longs, hn::Set(kU64, bias)), shift);
      numerator_bits = hn::Or(numerator_bits, biased);
      const auto numerators =
          hn::Sub(hn::Or(hn::BitCast(f64, biased), hn::Set(f64, kUnits)), zero_numerator);
      halves[half] =
          hn::BitCast(kU32, hn::MulAdd(numerators, reciprocal, hn::Set(f64, kZeroQuotient)));
    }
    const U32s high = hn::ConcatOdd(kU32, halves[1], halves[0]);
    overflow_bits = hn::Or(overflow_bits, hn::Xor(high, high_if_fits));
    const I32s low = hn::BitCast(kI32, hn::ConcatEven(kU32, halves[1], halves[0]));
    hn::StoreU(hn::Xor(low, hn::Set(kI32, INT32_MIN)), kI32, &quotients[row]);
  }
  const U32s inexact_bits = hn::BitCast(kU32, hn::ShiftRight<kExactBits + 1>(numerator_bits));
  return hn::AllTrue(kU32, hn::Eq(hn::Or(inexact_bits, overflow_bits), hn::Zero(kU32))) ? row : 0;
}

#endif

bool FloorDivideToInts(std::span<const std::int64_t> values, std::int64_t divisor,
                       std::span<std::int32_t> quotients) {
  const Divisor by(divisor);
  bool fits = true;
  std::size_t row = 0;
#if HWY_TARGET != HWY_SCALAR
  row = FloorDivideAsDoubles(values, divisor, quotients);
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
  if constexpr (sizeof(T) == 4 || HWY_CAP_GE256) {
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
  std::size_t row = 0;
#if HWY_CAP_GE256
  for (; row + kLanes64 <= values.size(); row += kLanes64) {
    const auto [low, high] = LoadHalves(&values[row]);
    const I64s floored = hn::Sub(low, by.Remainders(low, by.Floor(low)));
    if (!hn::AllTrue(kI64,
                     hn::AndNot(hn::Gt(floored, low), hn::Eq(high, hn::BroadcastSignBit(low)))))
      break;
    StoreLongs(floored, &multiples[row]);
  }
#endif
  for (; row < values.size(); ++row) {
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
