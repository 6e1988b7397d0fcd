#include "partitiond/expr/driver.h"

#include <limits>

#include "partitiond/base/error.h"

namespace partitiond::expr {

TextWriter::TextWriter(const Limits& limits, std::size_t rows, std::size_t expected_bytes)
    : max_bytes_(limits.max_value_bytes) {
  // The input may be far larger than the result, or than the memory that it shares.
  constexpr std::size_t kMostAtFirst = std::size_t{8} << 20;
  data_.resize(std::min(expected_bytes, kMostAtFirst) + 1);
  offsets_.reserve(rows + 1);
  offsets_.push_back(0);
}

bool TextWriter::Grow(std::size_t count) {
  constexpr std::size_t kMaxColumnBytes = std::numeric_limits<std::int32_t>::max();
  // A rule may ask for several times the room that it keeps.
  overflowed_ |= count > 4 * max_bytes_ || used_ - offsets_.back() > max_bytes_;
  if (overflowed_) return false;
  if (used_ + count > kMaxColumnBytes)
    throw WorkStopped(Error(Reason::kLimitExceeded, "a column of the result would pass 2 GiB"));
  Vector<char> larger(std::clamp(2 * data_.size(), used_ + count, kMaxColumnBytes));
  std::copy_n(data_.data(), used_, larger.data());
  data_ = std::move(larger);
  return true;
}

Column TextWriter::Finish(const Type& type, Validity validity) && {
  data_.resize(used_);
  const std::size_t rows = offsets_.size() - 1;
  const Array<std::uint32_t> offsets = std::move(offsets_);
  return Column::OfBytes(type, std::move(data_), offsets.Slice(0, rows), offsets.Slice(1, rows),
                         std::move(validity));
}

void NullMarks::Mark(std::size_t row, Cause cause) {
  if (marked_.empty()) {
    marked_.assign(given_.begin(), given_.end());
    marked_.resize(frame_.size(), 1);
  }
  marked_[row] = 0;
  if (cause != nullptr) frame_.Fail(row, cause);
}

Validity driver::EvaluateAll(Frame& frame, std::span<const NodePtr> arguments,
                             std::span<Column> columns, std::size_t& bytes) {
  Validity validity;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    columns[at] = arguments[at]->Evaluate(frame).column();
    validity = Intersect(validity, columns[at].validity());
    if (columns[at].type().holds_bytes()) bytes += columns[at].TotalBytes();
  }
  frame.Spend(bytes);
  return validity;
}

}  // namespace partitiond::expr
