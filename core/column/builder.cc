#include "partitiond/column/builder.h"

#include <limits>

#include "partitiond/base/error.h"

namespace partitiond {

ColumnBuilder::ColumnBuilder(Type type, std::size_t expected_rows) : type_(type) {
  data_.resize(expected_rows * VisitStorage(type, [](auto value) { return sizeof value; }));
  if (type.holds_bytes()) {
    offsets_.reserve(expected_rows + 1);
    offsets_.push_back(0);
  }
}

void ColumnBuilder::Grow(std::size_t bytes) {
  constexpr std::size_t kMaxBytes = std::numeric_limits<std::int32_t>::max();
  if (used_ + bytes > kMaxBytes) {
    throw WorkStopped(Error(Reason::kLimitExceeded, "a column of the result would pass 2 GiB"));
  }
  Vector<char> larger(std::min(std::max(used_ + bytes, 2 * data_.size()), kMaxBytes));
  std::copy_n(data_.data(), used_, larger.data());
  data_ = std::move(larger);
}

void ColumnBuilder::AppendNull() {
  validity_.resize(rows_, 1);
  validity_.push_back(0);
  VisitStorage(type_, [&](auto zero) { Append(zero); });
}

void ColumnBuilder::AppendRow(const Column& column, std::size_t row) {
  if (column.IsNull(row)) return AppendNull();
  VisitStorage(type_, [&]<class T>(T) { Append<T>(ValuesOf<T>(column)[row]); });
}

Column ColumnBuilder::Finish() && {
  if (!validity_.empty()) validity_.resize(rows_, 1);
  data_.resize(used_);
  Array<char> data = std::move(data_);
  return VisitStorage(type_, [&]<class T>(T) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      const Array<std::uint32_t> offsets = std::move(offsets_);
      return Column::OfBytes(type_, std::move(data), offsets.Slice(0, rows_),
                             offsets.Slice(1, rows_), std::move(validity_));
    } else {
      return Column::Of(type_, data.As<T>(), std::move(validity_));
    }
  });
}

}  // namespace partitiond
