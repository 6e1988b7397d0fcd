#pragma once

#include <cstdint>
#include <span>

namespace partitiond::kernels {

// Rewrites points of one to eight coordinates, so that interleaving a point's bits gives its
// distance along a Hilbert curve. This is the transposed form of J. Skilling, "Programming the
// Hilbert curve" (2004). Each of `axes` has one coordinate of every point.
void HilbertTranspose(std::span<const std::span<std::uint64_t>> axes);

}  // namespace partitiond::kernels
