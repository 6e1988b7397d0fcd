#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "partitiond/column/column.h"

namespace partitiond {

// Makes a column a row at a time.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(Type type, std::size_t expected_rows = 0);

  // T is what the type stores, or std::string_view.
  template <class T>
  void Append(T value) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      value.copy(Extend(value.size()), value.size());
      offsets_.push_back(used_);
    } else {
      std::memcpy(Extend(sizeof value), &value, sizeof value);
    }
    ++rows_;
  }
  void AppendNull();
  // `column` has the builder's type.
  void AppendRow(const Column& column, std::size_t row);

  Column Finish() &&;

 private:
  char* Extend(std::size_t bytes) {
    if (bytes > data_.size() - used_) Grow(bytes);
    used_ += bytes;
    return data_.data() + used_ - bytes;
  }
  void Grow(std::size_t bytes);

  Type type_;
  std::size_t rows_ = 0;
  std::size_t used_ = 0;
  Vector<char> data_;
  Vector<std::uint32_t> offsets_;
  Vector<std::uint8_t> validity_;  // up to the last null
};

// A column of byte strings, each of which `write(row, text)` appends to an empty std::string.
template <class Write>
Column BuildText(Type type, std::size_t rows, const Write& write) {
  ColumnBuilder builder(type, rows);
  std::string text;
  for (std::size_t row = 0; row < rows; ++row) {
    text.clear();
    write(row, text);
    builder.Append<std::string_view>(text);
  }
  return std::move(builder).Finish();
}

}  // namespace partitiond
