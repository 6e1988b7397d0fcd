#include "partitiond/paimon/bucket.h"

#include <algorithm>
#include <bit>

#include "partitiond/kernels/divide.h"
#include "partitiond/kernels/scalar.h"

namespace partitiond::paimon {
namespace {

constexpr std::uint32_t kSignBit = std::uint32_t{1} << 31;

std::uint32_t HiveHash(std::int64_t value) {
  return value ^ (static_cast<std::uint64_t>(value) >> 32);
}

// java.math.BigDecimal's hashCode, once the fraction has lost its trailing zeros.
std::uint32_t HiveHash(Int128 unscaled, int scale) {
  for (; scale > 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
  const Uint128 magnitude = unscaled < 0 ? -static_cast<Uint128>(unscaled) : unscaled;
  std::uint32_t hash = 0;
  for (int shift = 96; shift >= 0; shift -= 32)
    hash = (31 * hash) + static_cast<std::uint32_t>(magnitude >> shift);
  return (31 * (unscaled < 0 ? -hash : hash)) + scale;
}

template <class T>
std::uint32_t HiveHashOf(T value, const Type& type) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    std::uint32_t hash = 0;
    for (const char byte : value) hash = (31 * hash) + static_cast<std::int8_t>(byte);
    return hash;
  } else if constexpr (std::is_same_v<T, Int128>) {
    return HiveHash(value, type.scale);
  } else if constexpr (std::is_same_v<T, float>) {
    return value == 0 ? 0 : std::bit_cast<std::uint32_t>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return value == 0 ? 0 : HiveHash(std::bit_cast<std::int64_t>(value));
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    return HiveHash(type.kind == Kind::kTime ? value / 1000 : value);
  } else {
    return value;
  }
}

Vector<std::uint32_t> HiveHashes(std::span<const KeyColumn> key, std::size_t row_count) {
  Vector<std::uint32_t> hashes(row_count, 0);
  for (const KeyColumn& column : key) {
    VisitStorage(column.values.type(), [&]<class T>(T) {
      const auto values = ValuesOf<T>(column.values);
      for (std::size_t row = 0; row < row_count; ++row) {
        hashes[row] =
            (31 * hashes[row]) +
            (column.values.IsNull(row) ? 0 : HiveHashOf<T>(values[row], column.values.type()));
      }
    });
  }
  for (std::uint32_t& hash : hashes) hash &= ~kSignBit;
  return hashes;
}

template <class T>
Vector<std::uint32_t> Remainders(const Column& column, std::span<const std::int32_t> counts) {
  const std::span<const T> values = column.values<T>();
  Vector<std::uint32_t> buckets(values.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    buckets[row] = column.IsNull(row)
                       ? 0
                       : kernels::FloorMod(values[row], counts[counts.size() == 1 ? 0 : row]);
  }
  return buckets;
}

// The hashes are at most kSignBit.
void ReduceToBuckets(std::span<std::uint32_t> hashes, std::span<const std::int32_t> counts) {
  if (counts.size() != 1) {
    for (std::size_t row = 0; row < hashes.size(); ++row) hashes[row] %= counts[row];
    return;
  }
  // The kernel drops the top bit, so the one hash that has it first loses a whole number of turns.
  const std::uint32_t count = counts.front();
  for (std::uint32_t& hash : hashes) hash -= hash == kSignBit ? count : 0;
  kernels::ModuloOfLow31Bits(hashes, counts.front());
}

}  // namespace

Column FixedBuckets(BucketFunction function, std::span<const KeyColumn> key, std::size_t row_count,
                    std::span<const std::int32_t> counts) {
  Vector<std::uint32_t> buckets;
  if (function == BucketFunction::kMod) {
    const Column& column = key.front().values;
    buckets = column.type().kind == Kind::kInt ? Remainders<std::int32_t>(column, counts)
                                               : Remainders<std::int64_t>(column, counts);
  } else {
    buckets =
        function == BucketFunction::kHive ? HiveHashes(key, row_count) : HashRows(key, row_count);
    std::ranges::transform(buckets, buckets.begin(), Magnitude);
    ReduceToBuckets(buckets, counts);
  }
  return Column::Of({Kind::kInt}, std::move(buckets));
}

std::uint32_t WriterOfBucket(std::uint32_t partition_hash, std::int32_t bucket,
                             std::uint32_t writers) {
  return ((std::min(Magnitude(partition_hash), kSignBit - 1) % writers) + bucket) % writers;
}

std::uint32_t WriterOfPostponed(std::uint32_t partition_hash, std::uint32_t key_hash,
                                std::uint32_t writers) {
  return Magnitude(partition_hash + key_hash) % writers;
}

}  // namespace partitiond::paimon
