#include "partitiond/column/column.h"

#include <algorithm>
#include <functional>
#include <type_traits>

#include "partitiond/kernels/scan.h"

namespace partitiond {
namespace {

template <class T>
Array<T> Gather(std::span<const T> values, std::span<const std::uint32_t> rows) {
  Vector<T> gathered(rows.size());
  T* out = gathered.data();
  for (const std::uint32_t row : rows) *out++ = values[row];
  return gathered;
}

}  // namespace

Column Column::OfBytes(Type type, Array<char> data, Array<std::uint32_t> begins,
                       Array<std::uint32_t> ends, Validity validity) {
  Column column(type, begins.size(), std::move(validity), std::move(data));
  column.begins_ = std::move(begins);
  column.ends_ = std::move(ends);
  return column;
}

Column Column::OfFixed(Type type, Array<char> data, std::size_t size) {
  Vector<std::uint32_t> positions(size + 1);
  for (std::uint32_t row = 0; row <= size; ++row) positions[row] = row * type.length;
  const Array<std::uint32_t> offsets = std::move(positions);
  return OfBytes(type, std::move(data), offsets.Slice(0, size), offsets.Slice(1, size));
}

Column Column::Nulls(Type type, std::size_t size) {
  const Validity none = Vector<std::uint8_t>(size, 0);
  return VisitStorage(type, [&]<class T>(T) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      const Array<std::uint32_t> zeros = Vector<std::uint32_t>(size, 0);
      return OfBytes(type, {}, zeros, zeros, none);
    } else {
      return Of(type, Vector<T>(size, T{}), none);
    }
  });
}

std::size_t Column::TotalBytes() const {
  std::size_t total = 0;
  if (validity_.empty()) {
    if (size_ > 0 && ends_.data() == begins_.data() + 1) return ends_[size_ - 1] - begins_[0];
    for (std::size_t row = 0; row < size_; ++row) total += ends_[row] - begins_[row];
  } else {
    for (std::size_t row = 0; row < size_; ++row) {
      total += (ends_[row] - begins_[row]) * validity_[row];
    }
  }
  return total;
}

std::size_t Column::LongestBytes() const { return kernels::LongestRange(begins_, ends_); }

Column Column::WithType(Type type) const {
  Column column = *this;
  column.type_ = type;
  return column;
}

Column Column::WithValidity(Validity validity) const {
  Column column = *this;
  column.validity_ = std::move(validity);
  return column;
}

Column Column::WithRanges(Array<std::uint32_t> begins, Array<std::uint32_t> ends) const {
  return OfBytes(type_, data_, std::move(begins), std::move(ends), validity_);
}

Column Column::WithEnds(Array<std::uint32_t> ends) const {
  return OfBytes(type_, data_, begins_, std::move(ends), validity_);
}

Column Column::Take(std::span<const std::uint32_t> rows) const {
  const Validity validity = validity_.empty() ? Validity() : Gather<std::uint8_t>(validity_, rows);
  return VisitStorage(type_, [&]<class T>(T) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return OfBytes(type_, data_, Gather<std::uint32_t>(begins_, rows),
                     Gather<std::uint32_t>(ends_, rows), validity);
    } else {
      return Of(type_, Gather(values<T>(), rows), validity);
    }
  });
}

std::vector<Column> TakeRows(std::span<const Column> columns, std::span<const std::uint32_t> rows) {
  std::vector<Column> taken;
  taken.reserve(columns.size());
  for (const Column& column : columns) taken.push_back(column.Take(rows));
  return taken;
}

bool NoneValid(const Validity& validity, std::size_t rows) {
  return validity.size() == rows && std::ranges::find(validity, 1) == validity.end();
}

Validity Intersect(const Validity& left, const Validity& right) {
  if (left.empty()) return right;
  if (right.empty()) return left;
  Vector<std::uint8_t> both(left.size());
  // The form for two ranges checks both ends, and does not vectorize.
  std::transform(left.begin(), left.end(), right.begin(), both.begin(), std::bit_and());
  return both;
}

}  // namespace partitiond
