#include "partitiond/column/type.h"

#include <fmt/core.h>

#include <array>
#include <string_view>

namespace partitiond {

std::string ToString(const Type& type) {
  constexpr std::array<std::string_view, 14> kNames = {
      "unknown", "boolean", "int",       "long",   "float", "double", "decimal",
      "date",    "time",    "timestamp", "string", "uuid",  "fixed",  "binary"};
  constexpr std::array<std::string_view, 4> kUnits = {"_s", "_ms", "", "_ns"};
  const std::string_view name = kNames[static_cast<int>(type.kind)];
  switch (type.kind) {
    case Kind::kDecimal:
      return fmt::format("{}({}, {})", name, type.precision, type.scale);
    case Kind::kFixed:
      return fmt::format("{}[{}]", name, type.length);
    case Kind::kTime:
    case Kind::kTimestamp:
      return fmt::format("{}{}{}", name, type.zoned ? "tz" : "",
                         kUnits[static_cast<int>(type.unit)]);
    default:
      return std::string(name);
  }
}

Int128 PowerOfTen(int exponent) {
  static constexpr auto kPowers = [] {
    std::array<Int128, kMaxDecimalPrecision + 1> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
  }();
  return kPowers[exponent];
}

}  // namespace partitiond
