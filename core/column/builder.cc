#include "partitiond/column/builder.h"

#include "partitiond/column/packed_bytes.h"

namespace partitiond {

ColumnBuilder::ColumnBuilder(Type type, std::size_t expected_rows) : type_(type) {
  data_.resize(expected_rows * VisitStorage(type, [](auto value) { return sizeof value; }));
  if (type.holds_bytes()) {
    offsets_.reserve(expected_rows + 1);
    offsets_.push_back(0);
  }
}

void ColumnBuilder::Grow(std::size_t bytes) {
  Vector<char> larger(GrownColumnBytes(used_ + bytes, data_.size()));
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
  Validity validity;
  if (!validity_.empty()) {
    validity_.resize(rows_, 1);
    validity = std::move(validity_);
  }
  data_.resize(used_);
  Array<char> data = std::move(data_);
  return VisitStorage(type_, [&]<class T>(T) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      const Array<std::uint32_t> offsets = std::move(offsets_);
      return Column::OfBytes(type_, std::move(data), offsets.Slice(0, rows_),
                             offsets.Slice(1, rows_), std::move(validity));
    } else {
      return Column::Of(type_, data.As<T>(), std::move(validity));
    }
  });
}

}  // namespace partitiond
