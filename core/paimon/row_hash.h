#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "partitiond/column/column.h"
#include "partitiond/paimon/data_type.h"

namespace partitiond::paimon {

// A column of a key, already narrowed to its type.
struct KeyColumn {
  DataType type;
  Column values;
};

// The hashCode of each row's BinaryRow: Murmur3, seeded with 42, of bytes that are never built.
Vector<std::uint32_t> HashRows(std::span<const KeyColumn> key, std::size_t row_count);

// Of a hash as a signed number. It is 2^31 for the least.
constexpr std::uint32_t Magnitude(std::uint32_t hash) { return hash >> 31 != 0 ? -hash : hash; }

}  // namespace partitiond::paimon
