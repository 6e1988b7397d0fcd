#include "partitiond/kernels/hilbert.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "partitiond/kernels/hilbert.cc"
#include "hwy/foreach_target.h"
// What follows is compiled once for each target.
#include "partitiond/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace partitiond::kernels::HWY_NAMESPACE {

// Enough points that their steps overlap, and few enough to stay in the first-level cache.
constexpr std::size_t kBlockPoints = 64;
using BlockAxis = std::array<std::uint64_t, kBlockPoints>;

// From the top down, each bit decides how the cell below it is mirrored or turned.
HWY_INLINE void UndoTurns(std::span<BlockAxis> block) {
  const hn::ScalableTag<std::uint64_t> d;
  for (std::uint64_t bit = std::uint64_t{1} << 63; bit > 1; bit >>= 1) {
    const auto lower_bits = hn::Set(d, bit - 1);
    for (BlockAxis& axis : block) {
      for (std::size_t point = 0; point < kBlockPoints; point += hn::Lanes(d)) {
        const auto first = hn::LoadU(d, &block[0][point]);
        const auto own = hn::LoadU(d, &axis[point]);
        const auto mirrors = hn::TestBit(own, hn::Set(d, bit));
        const auto swapped = hn::IfThenZeroElse(mirrors, hn::And(hn::Xor(first, own), lower_bits));
        hn::StoreU(hn::Xor(own, swapped), d, &axis[point]);
        hn::StoreU(hn::Xor(first, hn::IfThenElse(mirrors, lower_bits, swapped)), d,
                   &block[0][point]);
      }
    }
  }
}

// Reads the interleaved bits as a Gray code.
HWY_INLINE void DecodeGray(std::span<BlockAxis> block) {
  for (std::size_t point = 0; point < kBlockPoints; ++point) {
    std::uint64_t parity = 0;
    for (BlockAxis& axis : block) axis[point] = parity ^= axis[point];
    for (int shift = 1; shift < 64; shift *= 2) parity ^= parity >> shift;
    for (BlockAxis& axis : block) axis[point] ^= parity >> 1;
  }
}

void HilbertTranspose(std::span<const std::span<std::uint64_t>> axes) {
  std::array<BlockAxis, 8> storage{};
  const std::span<BlockAxis> block(storage.data(), axes.size());
  for (std::size_t first = 0; first < axes[0].size(); first += kBlockPoints) {
    const std::size_t count = std::min(kBlockPoints, axes[0].size() - first);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      std::copy_n(&axes[axis][first], count, block[axis].data());
    }
    UndoTurns(block);
    DecodeGray(block);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      std::copy_n(block[axis].data(), count, &axes[axis][first]);
    }
  }
}

}  // namespace partitiond::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace partitiond::kernels {

HWY_EXPORT(HilbertTranspose);
void HilbertTranspose(std::span<const std::span<std::uint64_t>> axes) {
  HWY_DYNAMIC_DISPATCH(HilbertTranspose)(axes);
}

}  // namespace partitiond::kernels
#endif
