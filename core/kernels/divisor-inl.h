// Included once for each target, so the guard is toggled by Highway.
#if defined(PARTITIOND_KERNELS_DIVISOR_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PARTITIOND_KERNELS_DIVISOR_INL_H_
#undef PARTITIOND_KERNELS_DIVISOR_INL_H_
#else
#define PARTITIOND_KERNELS_DIVISOR_INL_H_
#endif

#include <bit>
#include <cstdint>
#include <type_traits>

#include "partitiond/base/int128.h"
#include "partitiond/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace partitiond::kernels::HWY_NAMESPACE {

// The upper half of each double-width product.
HWY_INLINE std::uint32_t MultiplyHigh(std::uint32_t value, std::uint32_t factor) {
  return (std::uint64_t{value} * factor) >> 32;
}
HWY_INLINE std::uint64_t MultiplyHigh(std::uint64_t value, std::uint64_t factor) {
  return (Uint128{value} * factor) >> 64;
}

#if HWY_TARGET == HWY_SCALAR

HWY_INLINE U32s MultiplyHigh(U32s values, std::uint32_t factor) {
  return hn::Set(kU32, MultiplyHigh(hn::GetLane(values), factor));
}

#else

// The low 32 bits of each value times `factor`.
HWY_INLINE U64s MultiplyLowHalf(U64s values, std::uint32_t factor) {
  return hn::MulEven(hn::BitCast(kU32, values), hn::Set(kU32, factor));
}

HWY_INLINE U32s MultiplyHigh(U32s values, std::uint32_t factor) {
  const U64s pairs = hn::BitCast(kU64, values);
  const U64s even = hn::ShiftRight<32>(MultiplyLowHalf(pairs, factor));
  const U64s odd = MultiplyLowHalf(hn::ShiftRight<32>(pairs), factor);
  return hn::OddEven(hn::BitCast(kU32, odd), hn::BitCast(kU32, even));
}

HWY_INLINE U64s MultiplyHigh(U64s values, std::uint64_t factor) {
  const auto factor_low = static_cast<std::uint32_t>(factor);
  const auto factor_high = static_cast<std::uint32_t>(factor >> 32);
  const U64s high = hn::ShiftRight<32>(values);
  const U64s first = hn::Add(MultiplyLowHalf(high, factor_low),
                             hn::ShiftRight<32>(MultiplyLowHalf(values, factor_low)));
  const U64s second =
      hn::Add(MultiplyLowHalf(values, factor_high), hn::And(first, hn::Set(kU64, UINT32_MAX)));
  return hn::Add(MultiplyLowHalf(high, factor_high),
                 hn::Add(hn::ShiftRight<32>(first), hn::ShiftRight<32>(second)));
}

#endif

// Exact division by a positive T through multiplication (Granlund and Montgomery, 1994).
//
// With b value bits and s = ceil(log2(d)), the factor ceil(2^(b+s) / d) fits b + 1 bits and is too
// large by less than 1, which moves no quotient of an n < 2^b by as much as 1/d. Negative values
// are complemented before and after, since floor(n / d) = ~(~n / d).
template <class T>
class Divisor {
  using Unsigned = std::make_unsigned_t<T>;
  using Vector = hn::Vec<hn::ScalableTag<T>>;
  static constexpr int kValueBits = (8 * sizeof(T)) - 1;

 public:
  constexpr explicit Divisor(T divisor)
      : divisor_(divisor),
        shift_(std::bit_width(static_cast<Unsigned>(divisor - 1))),
        factor_((((Uint128{1} << (kValueBits + shift_)) - 1) / divisor) + 1) {}

  HWY_INLINE T Floor(T value) const {
    const T sign = value >> kValueBits;
    return (MultiplyHigh(static_cast<Unsigned>(value ^ sign) * 2, factor_) >> shift_) ^ sign;
  }

  HWY_INLINE Vector Floor(Vector values) const {
    const Vector signs = hn::BroadcastSignBit(values);
    return hn::Xor(OfNonNegative(hn::Xor(values, signs)), signs);
  }

  HWY_INLINE Vector OfNonNegative(Vector values) const {
    const auto doubled = hn::BitCast(hn::ScalableTag<Unsigned>(), hn::Add(values, values));
    return hn::BitCast(hn::ScalableTag<T>(),
                       hn::ShiftRightSame(MultiplyHigh(doubled, factor_), shift_));
  }

  // values - quotients * divisor, wrapping. The divisor is below 2^31, so a remainder needs no
  // more than the low 32 bits of its operands.
  HWY_INLINE Vector Remainders(Vector values, Vector quotients) const {
    if constexpr (sizeof(T) == 4) {
      return hn::Sub(values, hn::Mul(quotients, hn::Set(kI32, divisor_)));
    } else {
      const hn::Repartition<std::int32_t, hn::ScalableTag<T>> halves;
      const Vector products =
          hn::MulEven(hn::BitCast(halves, quotients), hn::Set(halves, divisor_));
      return hn::And(hn::Sub(values, products), hn::Set(kI64, UINT32_MAX));
    }
  }

 private:
  T divisor_;
  int shift_;
  Unsigned factor_;
};

}  // namespace partitiond::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
