#include "partitiond/kernels/scan.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "partitiond/kernels/scan.cc"
#include "hwy/foreach_target.h"
// What follows is compiled once for each target.
#include "partitiond/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace partitiond::kernels::HWY_NAMESPACE {

template <class T>
HWY_INLINE Extent<T> ExtentOfAll(std::span<const T> values) {
  const hn::ScalableTag<T> d;
  const std::size_t lanes = hn::Lanes(d);
  auto min = hn::Set(d, values.front());
  auto max = min;
  std::size_t row = 0;
  // Two vectors a step halve the chain of dependent comparisons.
  for (; row + (2 * lanes) <= values.size(); row += 2 * lanes) {
    const auto first = hn::LoadU(d, &values[row]);
    const auto second = hn::LoadU(d, &values[row + lanes]);
    min = hn::Min(min, hn::Min(first, second));
    max = hn::Max(max, hn::Max(first, second));
  }
  Extent<T> extent{hn::GetLane(hn::MinOfLanes(d, min)), hn::GetLane(hn::MaxOfLanes(d, max))};
  for (; row < values.size(); ++row) {
    extent = {std::min(extent.min, values[row]), std::max(extent.max, values[row])};
  }
  return extent;
}

Extent<std::int32_t> ExtentOfInts(std::span<const std::int32_t> values) {
  return ExtentOfAll(values);
}

Extent<std::int64_t> ExtentOfLongs(std::span<const std::int64_t> values) {
  return ExtentOfAll(values);
}

Extent<std::uint64_t> ExtentOfWords(std::span<const std::uint64_t> values) {
  return ExtentOfAll(values);
}

std::uint32_t LongestRange(std::span<const std::uint32_t> begins,
                           std::span<const std::uint32_t> ends) {
  U32s lanes = hn::Zero(kU32);
  std::size_t row = 0;
  for (; row + kLanes32 <= ends.size(); row += kLanes32)
    lanes = hn::Max(lanes, hn::Sub(hn::LoadU(kU32, &ends[row]), hn::LoadU(kU32, &begins[row])));
  std::uint32_t longest = hn::GetLane(hn::MaxOfLanes(kU32, lanes));
  for (; row < ends.size(); ++row) longest = std::max(longest, ends[row] - begins[row]);
  return longest;
}

bool IsAscending(std::span<const std::uint32_t> values) {
  std::size_t row = 0;
  for (; row + kLanes32 < values.size(); row += kLanes32) {
    const auto falls = hn::Gt(hn::LoadU(kU32, &values[row]), hn::LoadU(kU32, &values[row + 1]));
    if (!hn::AllFalse(kU32, falls)) return false;
  }
  return std::is_sorted(values.begin() + row, values.end());
}

// How many of the leading values are seen at once to be no further from 0 than `greatest`.
std::size_t CountSmall([[maybe_unused]] std::span<const Int128> values,
                       [[maybe_unused]] std::int64_t greatest) {
  std::size_t row = 0;
#if HWY_TARGET != HWY_SCALAR
  for (; row + kLanes64 <= values.size(); row += kLanes64) {
    const auto [low, high] = LoadHalves(&values[row]);
    const auto is_far =
        hn::Or(hn::Gt(low, hn::Set(kI64, greatest)), hn::Lt(low, hn::Set(kI64, -greatest)));
    if (!hn::AllTrue(kI64, hn::AndNot(is_far, hn::Eq(high, hn::BroadcastSignBit(low))))) break;
  }
#endif
  return row;
}

void AppendDigits(std::span<const std::int32_t> digits, std::int32_t zero, std::uint32_t radix,
                  std::span<std::uint32_t> keys) {
  std::size_t row = 0;
  for (; row + kLanes32 <= keys.size(); row += kLanes32) {
    const U32s shifted = hn::Mul(hn::LoadU(kU32, &keys[row]), hn::Set(kU32, radix));
    const U32s last =
        hn::Sub(hn::BitCast(kU32, hn::LoadU(kI32, &digits[row])), hn::Set(kU32, zero));
    hn::StoreU(hn::Add(shifted, last), kU32, &keys[row]);
  }
  for (; row < keys.size(); ++row) keys[row] = (keys[row] * radix) + digits[row] - zero;
}

}  // namespace partitiond::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partitiond::kernels {

HWY_EXPORT(ExtentOfInts);
Extent<std::int32_t> ExtentOf(std::span<const std::int32_t> values) {
  return HWY_DYNAMIC_DISPATCH(ExtentOfInts)(values);
}

HWY_EXPORT(ExtentOfLongs);
Extent<std::int64_t> ExtentOf(std::span<const std::int64_t> values) {
  return HWY_DYNAMIC_DISPATCH(ExtentOfLongs)(values);
}

HWY_EXPORT(ExtentOfWords);
Extent<std::uint64_t> ExtentOf(std::span<const std::uint64_t> values) {
  return HWY_DYNAMIC_DISPATCH(ExtentOfWords)(values);
}

HWY_EXPORT(LongestRange);
std::uint32_t LongestRange(std::span<const std::uint32_t> begins,
                           std::span<const std::uint32_t> ends) {
  return HWY_DYNAMIC_DISPATCH(LongestRange)(begins, ends);
}

HWY_EXPORT(IsAscending);
bool IsAscending(std::span<const std::uint32_t> values) {
  return HWY_DYNAMIC_DISPATCH(IsAscending)(values);
}

HWY_EXPORT(AppendDigits);
void AppendDigits(std::span<const std::int32_t> digits, std::int32_t zero, std::uint32_t radix,
                  std::span<std::uint32_t> keys) {
  HWY_DYNAMIC_DISPATCH(AppendDigits)(digits, zero, radix, keys);
}

HWY_EXPORT(CountSmall);
bool AllWithin(std::span<const Int128> values, Int128 bound) {
  const auto greatest_long = static_cast<std::int64_t>(std::min<Int128>(bound - 1, INT64_MAX));
  values = values.subspan(HWY_DYNAMIC_DISPATCH(CountSmall)(values, greatest_long));
  // Adding the greatest value moves the range to start at 0, where one comparison checks both ends.
  const Uint128 greatest = bound - 1;
  return std::ranges::all_of(values,
                             [&](Uint128 value) { return value + greatest <= 2 * greatest; });
}

bool UnpackBits(std::span<const std::uint8_t> bitmap, std::size_t first_bit,
                std::span<std::uint8_t> flags) {
  bool all_set = true;
  std::size_t row = 0;
  const auto unpack_singly_until = [&](std::size_t end) {
    for (; row < end; ++row) {
      flags[row] = (bitmap[(first_bit + row) / 8] >> ((first_bit + row) % 8)) & 1;
      all_set &= flags[row] != 0;
    }
  };
  unpack_singly_until(std::min(flags.size(), (8 - (first_bit % 8)) % 8));
  for (std::size_t at = (first_bit + row) / 8; row + 8 <= flags.size(); row += 8, ++at) {
    constexpr std::uint64_t kEachByte = 0x0101'0101'0101'0101;
    const std::uint8_t bits = bitmap[at];
    // Byte i keeps bit i of its copy, and the addition carries that to the top of the byte.
    const std::uint64_t kept = (bits * kEachByte) & 0x8040'2010'0804'0201;
    const std::uint64_t bytes = ((kept + (0x7f * kEachByte)) >> 7) & kEachByte;
    std::memcpy(&flags[row], &bytes, 8);
    all_set &= bits == 0xff;
  }
  unpack_singly_until(flags.size());
  return all_set;
}

}  // namespace partitiond::kernels
#endif
