// Included once for each target, so the guard is toggled by Highway.
#if defined(PARTITIOND_KERNELS_VECTORS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PARTITIOND_KERNELS_VECTORS_INL_H_
#undef PARTITIOND_KERNELS_VECTORS_INL_H_
#else
#define PARTITIOND_KERNELS_VECTORS_INL_H_
#endif

#include <cstddef>
#include <cstdint>

#include "hwy/highway.h"

// A kernel takes whole vectors while they last and the remaining values one by one. Highway's
// one-lane fallback cannot shuffle or reinterpret lanes, so kernels that do leave it all values.
HWY_BEFORE_NAMESPACE();
namespace partitiond::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<std::int32_t> kI32;
inline constexpr hn::ScalableTag<std::uint32_t> kU32;
inline constexpr hn::ScalableTag<std::int64_t> kI64;
inline constexpr hn::ScalableTag<std::uint64_t> kU64;

using I32s = hn::Vec<hn::ScalableTag<std::int32_t>>;
using U32s = hn::Vec<hn::ScalableTag<std::uint32_t>>;
using I64s = hn::Vec<hn::ScalableTag<std::int64_t>>;
using U64s = hn::Vec<hn::ScalableTag<std::uint64_t>>;

// Constants, because the build leaves out targets whose vectors have no fixed size.
inline constexpr std::size_t kLanes32 = hn::MaxLanes(kU32);
inline constexpr std::size_t kLanes64 = hn::MaxLanes(kU64);

#if HWY_TARGET != HWY_SCALAR
// The halves of kLanes64 decimals. Lanes are not in the order of rows, which StoreLongs restores.
struct Halves {
  I64s low;
  I64s high;
};

HWY_INLINE Halves LoadHalves(const void* decimals) {
  const auto* longs = static_cast<const std::int64_t*>(decimals);
  const I64s first = hn::LoadU(kI64, longs);
  const I64s second = hn::LoadU(kI64, longs + kLanes64);
  return {hn::InterleaveLower(kI64, first, second), hn::InterleaveUpper(kI64, first, second)};
}

HWY_INLINE void StoreLongs(I64s low, void* decimals) {
  auto* longs = static_cast<std::int64_t*>(decimals);
  const I64s high = hn::BroadcastSignBit(low);
  hn::StoreU(hn::InterleaveLower(kI64, low, high), kI64, longs);
  hn::StoreU(hn::InterleaveUpper(kI64, low, high), kI64, longs + kLanes64);
}
#endif

}  // namespace partitiond::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
