#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "partitiond/base/array.h"
#include "partitiond/column/cause.h"
#include "partitiond/column/type.h"
#include "partitiond/kernels/byte_ranges.h"

namespace partitiond {

// A byte a row: 1 for a value, 0 for null. Empty when no row is null.
using Validity = Array<std::uint8_t>;

// Checked values of one type. Immutable and cheap to copy.
//
// What lies under a null is arbitrary but safe to read. Byte strings are ranges of one buffer, so
// truncating them or resolving a dictionary copies no text.
class Column {
 public:
  Column() = default;

  // T is what `type` stores.
  template <class T>
  static Column Of(Type type, const Array<T>& values, Validity validity = {}) {
    return Column(type, values.size(), std::move(validity), values.template As<char>());
  }
  template <class T>
  static Column Of(Type type, Vector<T>&& values, Validity validity = {}) {
    return Of(type, Array<T>(std::move(values)), std::move(validity));
  }
  // The arguments meet the terms of kernels::ByteRanges.
  static Column OfBytes(Type type, Array<char> data, Array<std::uint32_t> begins,
                        Array<std::uint32_t> ends, Validity validity = {});
  // `data` holds `size` values of the type's length, in under 2 GiB.
  static Column OfFixed(Type type, Array<char> data, std::size_t size);
  static Column Nulls(Type type, std::size_t size);

  const Type& type() const { return type_; }
  std::size_t size() const { return size_; }
  const Validity& validity() const { return validity_; }
  bool IsNull(std::size_t row) const { return !validity_.empty() && validity_[row] == 0; }

  // For a type that does not hold bytes.
  template <class T>
  std::span<const T> values() const {
    return {reinterpret_cast<const T*>(data_.data()), size_};
  }
  // For a type that holds bytes.
  kernels::ByteRanges bytes() const { return {.data = data_, .begins = begins_, .ends = ends_}; }
  // The summed length of the byte strings that are not null.
  std::size_t TotalBytes() const;
  // The length of the longest byte string; 0 for other types.
  std::size_t LongestBytes() const;

  // The same storage, read as a type that stores the same.
  Column WithType(Type type) const;
  Column WithValidity(Validity validity) const;
  Column WithRanges(Array<std::uint32_t> begins, Array<std::uint32_t> ends) const;
  Column WithEnds(Array<std::uint32_t> ends) const;
  // The given rows, in that order.
  Column Take(std::span<const std::uint32_t> rows) const;

 private:
  Column(Type type, std::size_t size, Validity validity, Array<char> data)
      : type_(type), size_(size), validity_(std::move(validity)), data_(std::move(data)) {}

  Type type_;
  std::size_t size_ = 0;
  Validity validity_;
  Array<char> data_;
  Array<std::uint32_t> begins_;
  Array<std::uint32_t> ends_;
};

std::vector<Column> TakeRows(std::span<const Column> columns, std::span<const std::uint32_t> rows);

// Whether each of `rows` rows is null.
bool NoneValid(const Validity& validity, std::size_t rows);

// Valid where both are.
Validity Intersect(const Validity& left, const Validity& right);

// Told of each row that is refused.
using RejectRow = std::function<void(std::size_t row, Cause cause)>;

// Calls `visit` with a zero of the C++ type that `type` stores, or an empty std::string_view if it
// holds bytes. kNull counts as storing uint8_t.
template <class Visitor>
decltype(auto) VisitStorage(const Type& type, const Visitor& visit) {
  switch (type.kind) {
    case Kind::kNull:
    case Kind::kBoolean:
      return visit(std::uint8_t{});
    case Kind::kInt:
    case Kind::kDate:
      return visit(std::int32_t{});
    case Kind::kLong:
    case Kind::kTime:
    case Kind::kTimestamp:
      return visit(std::int64_t{});
    case Kind::kFloat:
      return visit(float{});
    case Kind::kDouble:
      return visit(double{});
    case Kind::kDecimal:
      return visit(Int128{});
    default:
      return visit(std::string_view{});
  }
}

// The values of a column that stores T, indexable by row.
template <class T>
auto ValuesOf(const Column& column) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return column.bytes();
  } else {
    return column.values<T>();
  }
}

// Rejects each row that is not null and whose value `is_good` refuses.
template <class T, class IsGood>
void RejectUnless(const Column& column, const RejectRow& reject, Cause cause,
                  const IsGood& is_good) {
  const auto values = ValuesOf<T>(column);
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (!column.IsNull(row) && !is_good(values[row])) reject(row, cause);
  }
}

// The value that stands for all those equal to it in a tuple: there is one NaN.
template <class T>
T Canonical(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(value)) return std::numeric_limits<T>::quiet_NaN();
  }
  return value;
}

}  // namespace partitiond
