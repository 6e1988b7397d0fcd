#include "partitiond/column/packed_bytes.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "partitiond/base/error.h"

namespace partitiond {
namespace {

constexpr std::size_t kMaxColumnBytes = std::numeric_limits<std::int32_t>::max();

std::size_t CheckedColumnBytes(std::size_t bytes) {
  if (bytes <= kMaxColumnBytes) return bytes;
  throw WorkStopped(Error(Reason::kLimitExceeded, "a column of the result would pass 2 GiB"));
}

}  // namespace

std::size_t GrownColumnBytes(std::size_t needed, std::size_t held) {
  return std::max(CheckedColumnBytes(needed), std::min(2 * held, kMaxColumnBytes));
}

PackedBytes::PackedBytes(std::size_t rows, std::size_t bytes)
    : data(CheckedColumnBytes(bytes)), offsets(rows + 1) {
  offsets.front() = 0;
}

PackedBytes PackedBytes::WithStarts(std::span<const std::size_t> sizes) {
  PackedBytes packed(sizes.size(), std::accumulate(sizes.begin(), sizes.end(), std::size_t{0}));
  std::exclusive_scan(sizes.begin(), sizes.end(), packed.offsets.begin() + 1, std::size_t{0});
  return packed;
}

Column PackedBytes::Finish(Type type, Validity validity) && {
  const std::size_t rows = offsets.size() - 1;
  const Array<std::uint32_t> shared = std::move(offsets);
  return Column::OfBytes(type, std::move(data), shared.Slice(0, rows), shared.Slice(1, rows),
                         std::move(validity));
}

void BytesBuilder::Grow(std::size_t bytes) {
  Vector<char> larger(GrownColumnBytes(used_ + bytes, packed_.data.size()));
  std::copy_n(packed_.data.data(), used_, larger.data());
  packed_.data = std::move(larger);
}

void BytesBuilder::AppendNull() {
  null_rows_.push_back(packed_.offsets.size() - 1);
  packed_.offsets.push_back(used_);
}

Column BytesBuilder::Finish(Type type) && {
  packed_.data.resize(used_);
  if (null_rows_.empty()) return std::move(packed_).Finish(type);
  Vector<std::uint8_t> validity(packed_.offsets.size() - 1, 1);
  for (const std::uint32_t row : null_rows_) validity[row] = 0;
  return std::move(packed_).Finish(type, std::move(validity));
}

Column JoinAcross(std::span<const Column> parts, std::size_t rows) {
  if (parts.size() == 1) return parts.front();
  std::size_t total = 0;
  std::vector<kernels::ByteRanges> sources;
  sources.reserve(parts.size());
  for (const Column& part : parts) {
    total += part.TotalBytes();
    sources.push_back(part.bytes());
  }
  PackedBytes joined(rows, total + kShortCopy);
  char* const first = joined.data.data();
  char* out = first;
  std::uint32_t* end = joined.offsets.data();
  for (std::size_t row = 0; row < rows; ++row) {
    for (const kernels::ByteRanges& source : sources) {
      out = CopyLoosely(source[row], source.begins[row] + kShortCopy <= source.data.size(), out);
    }
    *++end = out - first;
  }
  joined.data.resize(total);
  return std::move(joined).Finish({Kind::kString});
}

}  // namespace partitiond
