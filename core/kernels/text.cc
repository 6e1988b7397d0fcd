#include "partitiond/kernels/text.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "partitiond/kernels/scalar.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "partitiond/kernels/text.cc"
#include "hwy/foreach_target.h"
// What follows is compiled once for each target.
#include "partitiond/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace partitiond::kernels::HWY_NAMESPACE {

bool IsAscii(std::string_view bytes) {
  const hn::ScalableTag<std::int8_t> d;
  const auto* data = reinterpret_cast<const std::int8_t*>(bytes.data());
  auto seen = hn::Zero(d);
  std::size_t at = 0;
  for (; at + hn::Lanes(d) <= bytes.size(); at += hn::Lanes(d)) {
    seen = hn::Or(seen, hn::LoadU(d, data + at));
  }
  bool is_ascii = hn::AllFalse(d, hn::Lt(seen, hn::Zero(d)));
  for (; at < bytes.size(); ++at) is_ascii &= data[at] >= 0;
  return is_ascii;
}

void PrefixOfBytes(std::span<const std::uint32_t> begins, std::span<const std::uint32_t> ends,
                   std::uint32_t width, std::span<std::uint32_t> cuts) {
  std::size_t row = 0;
  for (; row + kLanes32 <= begins.size(); row += kLanes32) {
    const U32s limits = hn::Add(hn::LoadU(kU32, &begins[row]), hn::Set(kU32, width));
    hn::StoreU(hn::Min(limits, hn::LoadU(kU32, &ends[row])), kU32, &cuts[row]);
  }
  for (; row < begins.size(); ++row) cuts[row] = std::min(begins[row] + width, ends[row]);
}

}  // namespace partitiond::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partitiond::kernels {
namespace {

// Counts the bytes that start a code point eight at a time, so that every script is as fast.
std::uint32_t EndOfCodePoints(std::span<const char> data, std::uint32_t at, std::uint32_t end,
                              std::uint32_t count) {
  constexpr std::uint64_t kEachByte = 0x0101'0101'0101'0101;
  for (; at + 8 <= data.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &data[at], 8);
    const std::uint64_t starts = ((~word >> 7) | (word >> 6)) & kEachByte;
    const std::uint64_t running_totals = starts * kEachByte;
    const auto total = static_cast<std::uint32_t>(running_totals >> 56);
    if (total > count) {
      const std::uint64_t beyond =
          (running_totals + ((127 - count) * kEachByte)) & (kEachByte << 7);
      return std::min(at + (std::countr_zero(beyond) / 8), end);
    }
    if (at + 8 >= end) return end;
    count -= total;
  }
  return at + CodePointPrefix({data.data() + at, end - at}, count).size();
}

}  // namespace

HWY_EXPORT(IsAscii);
bool IsAscii(std::string_view bytes) { return HWY_DYNAMIC_DISPATCH(IsAscii)(bytes); }

HWY_EXPORT(PrefixOfBytes);
void PrefixOfBytes(const ByteRanges& values, std::int32_t width, std::span<std::uint32_t> ends) {
  HWY_DYNAMIC_DISPATCH(PrefixOfBytes)(values.begins, values.ends, width, ends);
}

void PrefixOfCodePoints(const ByteRanges& values, std::int32_t width,
                        std::span<std::uint32_t> ends) {
  for (std::size_t row = 0; row < values.size(); ++row) {
    ends[row] = EndOfCodePoints(values.data, values.begins[row], values.ends[row], width);
  }
}

}  // namespace partitiond::kernels
#endif
