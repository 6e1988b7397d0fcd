// Included once for each target, so the guard is toggled by Highway.
#if defined(PARTITIOND_KERNELS_MURMUR3_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PARTITIOND_KERNELS_MURMUR3_INL_H_
#undef PARTITIOND_KERNELS_MURMUR3_INL_H_
#else
#define PARTITIOND_KERNELS_MURMUR3_INL_H_
#endif

#include <cstdint>

#include "partitiond/kernels/vectors-inl.h"

// The steps of Murmur3 x86 32-bit, with one hash in each lane.
HWY_BEFORE_NAMESPACE();
namespace partitiond::kernels::HWY_NAMESPACE::murmur3 {

template <int kBits>
HWY_INLINE U32s RotateLeft(U32s words) {
  return hn::RotateRight<32 - kBits>(words);
}

HWY_INLINE U32s Scramble(U32s words) {
  const U32s rotated = RotateLeft<15>(hn::Mul(words, hn::Set(kU32, 0xcc9e2d51U)));
  return hn::Mul(rotated, hn::Set(kU32, 0x1b873593U));
}

HWY_INLINE U32s AddWord(U32s hashes, U32s words) {
  const U32s rotated = RotateLeft<13>(hn::Xor(hashes, Scramble(words)));
  return hn::Add(hn::ShiftLeft<2>(rotated), hn::Add(rotated, hn::Set(kU32, 0xe6546b64U)));
}

// `tails` are the last 0 to 3 bytes, padded with zeros.
HWY_INLINE U32s AddTail(U32s hashes, U32s tails) { return hn::Xor(hashes, Scramble(tails)); }

HWY_INLINE U32s Finish(U32s hashes, U32s byte_counts) {
  hashes = hn::Xor(hashes, byte_counts);
  hashes = hn::Mul(hn::Xor(hashes, hn::ShiftRight<16>(hashes)), hn::Set(kU32, 0x85ebca6bU));
  hashes = hn::Mul(hn::Xor(hashes, hn::ShiftRight<13>(hashes)), hn::Set(kU32, 0xc2b2ae35U));
  return hn::Xor(hashes, hn::ShiftRight<16>(hashes));
}

}  // namespace partitiond::kernels::HWY_NAMESPACE::murmur3
HWY_AFTER_NAMESPACE();

#endif
