#pragma once

namespace partitiond {

// Why a value was refused, as static text, or null if it was not. Cheap enough to return per row.
using Cause = const char*;

inline constexpr Cause kOutOfRange = "the value is out of the range of the column's type";
inline constexpr Cause kLostFraction =
    "the value has more fraction digits than the column's type keeps";
inline constexpr Cause kWrongLength =
    "the value does not have the number of bytes that the column's type needs";
inline constexpr Cause kNullInRequired = "the value is null, but the column is required";

}  // namespace partitiond
