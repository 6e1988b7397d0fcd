#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "partitiond/column/column.h"

// Columns of byte strings that are written straight into their buffer.
namespace partitiond {

// The size to which a buffer of `held` bytes grows. Throws WorkStopped if no column can hold as
// many as are needed.
std::size_t GrownColumnBytes(std::size_t needed, std::size_t held);

// Room for strings that lie end to end. Row r is to run from offsets[r] to offsets[r + 1], and the
// first offset is 0.
struct PackedBytes {
  PackedBytes(std::size_t rows, std::size_t bytes);
  // Each row is empty, and ends where it is to start. Writers move the ends as they append.
  static PackedBytes WithStarts(std::span<const std::size_t> sizes);

  Column Finish(Type type, Validity validity = {}) &&;

  Vector<char> data;
  Vector<std::uint32_t> offsets;
};

// A text with this many bytes readable from its start, and no longer, is copied with no call and no
// branch on its size.
inline constexpr std::size_t kShortCopy = 48;

// Returns the end of the copy. `out` has room for kShortCopy bytes more, which are overwritten.
inline char* CopyLoosely(std::string_view text, bool is_padded, char* out) {
  if (is_padded && text.size() <= kShortCopy) {
    std::memcpy(out, text.data(), kShortCopy);
  } else {
    text.copy(out, text.size());
  }
  return out + text.size();
}

// Makes a column of byte strings a row at a time, more quickly than a ColumnBuilder if they are
// short.
class BytesBuilder {
 public:
  explicit BytesBuilder(std::size_t expected_bytes) : packed_(0, expected_bytes) {}

  void Append(std::string_view text, bool is_padded) {
    if (used_ + text.size() + kShortCopy > packed_.data.size()) Grow(text.size() + kShortCopy);
    CopyLoosely(text, is_padded, &packed_.data[used_]);
    used_ += text.size();
    packed_.offsets.push_back(used_);
  }
  void AppendNull();

  Column Finish(Type type) &&;

 private:
  void Grow(std::size_t bytes);

  PackedBytes packed_;
  std::size_t used_ = 0;
  Vector<std::uint32_t> null_rows_;
};

// For each of `rows` rows, its strings from all of `parts` as one. No part has nulls.
Column JoinAcross(std::span<const Column> parts, std::size_t rows);

}  // namespace partitiond
