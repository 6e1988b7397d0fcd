#pragma once

#include <cstdint>
#include <string>

#include "partitiond/base/int128.h"

namespace partitiond {

// Each comment gives the C++ type that a Column stores.
enum class Kind : std::uint8_t {
  kNull,       // nothing: every row is null
  kBoolean,    // uint8_t, 0 or 1
  kInt,        // int32_t
  kLong,       // int64_t
  kFloat,      // float
  kDouble,     // double
  kDecimal,    // Int128, unscaled
  kDate,       // int32_t, days since 1970-01-01
  kTime,       // int64_t, units since midnight
  kTimestamp,  // int64_t, units since 1970-01-01T00:00:00
  kString,     // bytes, UTF-8
  kUuid,       // 16 bytes
  kFixed,      // `length` bytes
  kBinary,     // bytes
};

enum class TimeUnit : std::uint8_t { kSeconds, kMillis, kMicros, kNanos };

inline constexpr int kMaxDecimalPrecision = 38;
inline constexpr std::int64_t kSecondsPerDay = 86'400;

struct Type {
  Kind kind = Kind::kNull;
  TimeUnit unit = TimeUnit::kMicros;  // kTime and kTimestamp
  bool zoned = false;                 // kTimestamp: an instant, not a wall-clock reading
  int precision = 0;                  // kDecimal
  int scale = 0;                      // kDecimal
  int length = 0;                     // kFixed and kUuid

  static constexpr Type Decimal(int precision, int scale) {
    return {.kind = Kind::kDecimal, .precision = precision, .scale = scale};
  }
  static constexpr Type Time(TimeUnit unit) { return {.kind = Kind::kTime, .unit = unit}; }
  static constexpr Type Timestamp(TimeUnit unit, bool zoned) {
    return {.kind = Kind::kTimestamp, .unit = unit, .zoned = zoned};
  }
  static constexpr Type Fixed(int length) { return {.kind = Kind::kFixed, .length = length}; }
  static constexpr Type Uuid() { return {.kind = Kind::kUuid, .length = 16}; }

  bool operator==(const Type&) const = default;
  constexpr bool holds_bytes() const { return kind >= Kind::kString; }
};

// The type's name as Iceberg spells it, extended to the units that Iceberg lacks.
std::string ToString(const Type& type);

// 10 to the power of 0 to 38.
Int128 PowerOfTen(int exponent);

constexpr int FractionDigits(TimeUnit unit) { return 3 * static_cast<int>(unit); }

constexpr std::int64_t TicksPerSecond(TimeUnit unit) {
  std::int64_t ticks = 1;
  for (int digit = 0; digit < FractionDigits(unit); ++digit) ticks *= 10;
  return ticks;
}

}  // namespace partitiond
