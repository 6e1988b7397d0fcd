#include "partitiond/kernels/text.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "partitiond/kernels/scalar.h"
#include "partitiond/kernels/scan.h"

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

void MarkJsonEnds(std::string_view bytes, std::span<std::uint8_t> text_ends,
                  std::span<std::uint8_t> word_ends) {
  const hn::CappedTag<std::int8_t, kMarkedBlock> d;
  constexpr std::size_t kLanes = hn::MaxLanes(d);
  const auto* data = reinterpret_cast<const std::int8_t*>(bytes.data());
  const auto is = [&](auto vector, char byte) HWY_ATTR { return hn::Eq(vector, hn::Set(d, byte)); };
  const auto is_within = [&](auto vector, char first, char last) HWY_ATTR {
    return hn::And(hn::Gt(vector, hn::Set(d, first - 1)), hn::Lt(vector, hn::Set(d, last + 1)));
  };
  const auto store = [&](auto mask, std::size_t at, std::span<std::uint8_t> marks) HWY_ATTR {
    std::uint64_t bits = 0;
    hn::StoreMaskBits(d, mask, reinterpret_cast<std::uint8_t*>(&bits));
    if (at % 8 != 0) bits = marks[at / 8] | (bits << (at % 8));  // the one-lane target
    std::memcpy(&marks[at / 8], &bits, (kLanes + 7) / 8);
  };
  for (std::size_t at = 0; at < bytes.size(); at += kLanes) {
    const auto vector = hn::LoadU(d, data + at);
    store(hn::Or(hn::Or(is(vector, '"'), is(vector, '\\')), is_within(vector, 0, 0x1f)), at,
          text_ends);
    const auto is_letter = is_within(hn::Or(vector, hn::Set(d, 0x20)), 'a', 'z');
    const auto is_mark = hn::Or(is(vector, '+'), is_within(vector, '-', '.'));
    store(hn::Not(hn::Or(hn::Or(is_letter, is_mark), is_within(vector, '0', '9'))), at, word_ends);
  }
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

// Counts the bytes that start a code point eight at a time.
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

// Whether all that lies from the first begin to the last end is ASCII, and quick to scan.
bool IsCompactAscii(const ByteRanges& values) {
  constexpr std::size_t kMostBytesPerRow = 128;
  const auto extent = [](std::span<const std::uint32_t> offsets) {
    return ExtentOf({reinterpret_cast<const std::int32_t*>(offsets.data()), offsets.size()});
  };
  const std::int32_t begin = extent(values.begins).min;
  const std::size_t size = extent(values.ends).max - begin;
  return size <= kMostBytesPerRow * values.size() && IsAscii({values.data.data() + begin, size});
}

}  // namespace

HWY_EXPORT(IsAscii);
bool IsAscii(std::string_view bytes) { return HWY_DYNAMIC_DISPATCH(IsAscii)(bytes); }

HWY_EXPORT(MarkJsonEnds);
void MarkJsonEnds(std::string_view bytes, std::span<std::uint8_t> text_ends,
                  std::span<std::uint8_t> word_ends) {
  HWY_DYNAMIC_DISPATCH(MarkJsonEnds)(bytes, text_ends, word_ends);
}

HWY_EXPORT(PrefixOfBytes);
void PrefixOfBytes(const ByteRanges& values, std::int32_t width, std::span<std::uint32_t> ends) {
  HWY_DYNAMIC_DISPATCH(PrefixOfBytes)(values.begins, values.ends, width, ends);
}

void PrefixOfCodePoints(const ByteRanges& values, std::int32_t width,
                        std::span<std::uint32_t> ends) {
  constexpr std::size_t kBlock = 256;
  for (std::size_t first = 0; first < values.size(); first += kBlock) {
    const std::size_t count = std::min(kBlock, values.size() - first);
    const ByteRanges block{values.data, values.begins.subspan(first, count),
                           values.ends.subspan(first, count)};
    if (IsCompactAscii(block)) {
      PrefixOfBytes(block, width, ends.subspan(first, count));
      continue;
    }
    for (std::size_t row = 0; row < count; ++row) {
      ends[first + row] = EndOfCodePoints(block.data, block.begins[row], block.ends[row], width);
    }
  }
}

}  // namespace partitiond::kernels
#endif
