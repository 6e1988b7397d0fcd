#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "partitiond/column/column.h"

namespace partitiond {

enum class Curve : std::uint8_t { kZOrder, kHilbert };

inline constexpr std::size_t kMaxAxes = 8;

struct Axis {
  Column values;
  // The least and greatest value that the axis spans, or no rows for the whole type.
  Column ends;
};

// Each row's place along a curve through 1 to kMaxAxes axes of 64 bits, as big-endian bytes. It
// depends on that row alone. Null is at the low end of an axis, and NaN at the high end.
Column CurveKeys(Curve curve, std::span<const Axis> axes);

}  // namespace partitiond
