#include "partitiond/layout/cluster.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <vector>

#include "partitiond/base/error.h"
#include "partitiond/column/order.h"
#include "partitiond/kernels/hilbert.h"

namespace partitiond {
namespace {

constexpr std::uint64_t kHighEnd = std::numeric_limits<std::uint64_t>::max();

// A number that never descends as values ascend: for bytes, the first sixteen.
template <class T>
Uint128 Magnitude(T value) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    std::array<char, sizeof(Uint128)> bytes{};
    std::ranges::copy(value.substr(0, bytes.size()), bytes.rbegin());
    return std::bit_cast<Uint128>(bytes);
  } else {
    return Ordinal(Int128{value});
  }
}

// Integers of all widths share one scale, so that equal numbers weigh the same on any axis.
template <class T>
std::uint64_t PlaceInType(T value, const Type& type) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return Magnitude(value) >> 64;
  } else if constexpr (std::is_floating_point_v<T>) {
    return Ordinal(double{value});
  } else {
    // A decimal that may not fit a long counts as a float does.
    if (type.precision > std::numeric_limits<std::int64_t>::digits10)
      return Ordinal(static_cast<double>(value));
    return Ordinal(static_cast<std::int64_t>(value));
  }
}

template <class T>
std::uint64_t PlaceBetween(T value, T min, T max) {
  if (value <= min) return 0;
  if (!(value < max)) return kHighEnd;
  if constexpr (std::is_same_v<T, std::string_view>) {
    // What the ends have in common, all between them have too.
    const std::size_t common = std::ranges::mismatch(min, max).in1 - min.begin();
    for (std::string_view* text : {&value, &min, &max}) text->remove_prefix(common);
  }
  double share = 0;
  if constexpr (std::is_floating_point_v<T>) {
    // Halved so that no difference overflows.
    share = ((value / 2.0) - (min / 2.0)) / ((max / 2.0) - (min / 2.0));
  } else {
    share = static_cast<double>(Magnitude(value) - Magnitude(min)) /
            static_cast<double>(Magnitude(max) - Magnitude(min));
  }
  return share < 1 ? static_cast<std::uint64_t>(share * 0x1p64) : kHighEnd;
}

Vector<std::uint64_t> Coordinates(const Axis& axis) {
  Vector<std::uint64_t> places(axis.values.size());
  VisitStorage(axis.values.type(), [&]<class T>(T) {
    const auto values = ValuesOf<T>(axis.values);
    const auto ends = ValuesOf<T>(axis.ends);
    for (std::size_t row = 0; row < places.size(); ++row) {
      if (axis.values.IsNull(row)) {
        places[row] = 0;
      } else {
        places[row] = ends.size() == 0 ? PlaceInType<T>(values[row], axis.values.type())
                                       : PlaceBetween<T>(values[row], ends[0], ends[1]);
      }
    }
  });
  return places;
}

// From the top bit down, one bit of each axis in turn.
Vector<char> Interleave(const std::vector<Vector<std::uint64_t>>& axes) {
  const std::size_t count = axes.size();
  std::array<std::uint64_t, 256> spread{};  // a byte's bits, `count` apart
  for (std::size_t byte = 1; byte < spread.size(); ++byte) {
    spread[byte] = (spread[byte / 2] << count) | (byte & 1);
  }
  const std::size_t rows = axes.front().size();
  Vector<char> keys((rows * 8 * count) + sizeof(std::uint64_t));
  char* out = keys.data();
  for (std::size_t row = 0; row < rows; ++row) {
    for (int shift = 56; shift >= 0; shift -= 8, out += count) {
      std::uint64_t bits = 0;
      for (const auto& axis : axes) bits = (bits << 1) | spread[(axis[row] >> shift) & 255];
      bits = __builtin_bswap64(bits << (64 - (8 * count)));
      std::memcpy(out, &bits, sizeof bits);
    }
  }
  keys.resize(rows * 8 * count);
  return keys;
}

}  // namespace

Column CurveKeys(Curve curve, std::span<const Axis> axes) {
  const auto width = static_cast<int>(8 * axes.size());
  const std::size_t rows = axes.front().values.size();
  if (rows * width > std::numeric_limits<std::int32_t>::max()) {
    throw WorkStopped(Error(Reason::kLimitExceeded, "the clustering keys would pass 2 GiB"));
  }
  std::vector<Vector<std::uint64_t>> coordinates;
  std::ranges::transform(axes, std::back_inserter(coordinates), Coordinates);
  if (curve == Curve::kHilbert) {
    const std::vector<std::span<std::uint64_t>> spans(coordinates.begin(), coordinates.end());
    kernels::HilbertTranspose(spans);
  }
  return Column::OfFixed(Type::Fixed(width), Interleave(coordinates), rows);
}

}  // namespace partitiond
