#include "partitiond/client/run_merger.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace partitiond::client {
namespace {

// The first eight bytes, padded with zeros, as a number that compares as they do.
std::uint64_t FrontOf(std::string_view key) {
  std::uint64_t bytes = 0;
  if (key.size() >= sizeof bytes) {
    std::memcpy(&bytes, key.data(), sizeof bytes);
  } else {
    key.copy(reinterpret_cast<char*>(&bytes), key.size());
  }
  return __builtin_bswap64(bytes);
}

}  // namespace

std::string_view RunMerger::KeyOf(std::uint64_t row) const {
  if (row + 1 >= offsets_.size()) throw std::out_of_range("a row has no sort key");
  return {keys_.data() + offsets_[row], offsets_[row + 1] - offsets_[row]};
}

// What the ends of all the runs have in common, the keys between them have too.
std::size_t RunMerger::SharedBytes(std::span<const std::uint64_t> rows) const {
  std::string_view shared = KeyOf(rows.front());
  for (const std::size_t bound : bounds_) {
    for (const std::size_t end : {bound - 1, bound}) {
      if (end < rows.size())
        shared = {shared.begin(), std::ranges::mismatch(shared, KeyOf(rows[end])).in1};
    }
  }
  return shared.size();
}

void RunMerger::MergeTwo(std::span<const Entry> early, std::span<const Entry> late,
                         Entry* out) const {
  const Entry* left = early.data();
  const Entry* right = late.data();
  const Entry* const left_end = left + early.size();
  const Entry* const right_end = right + late.size();
  while (left != left_end && right != right_end) {
    // Which comes first is a coin's toss, so it is not a branch.
    std::size_t takes_right = right->front < left->front ? 1 : 0;
    if (right->front == left->front) takes_right = KeyOf(right->row) < KeyOf(left->row) ? 1 : 0;
    *out++ = *(takes_right != 0 ? right : left);
    right += takes_right;
    left += 1 - takes_right;
  }
  std::copy(right, right_end, std::copy(left, left_end, out));
}

void RunMerger::Merge(std::span<std::uint64_t> rows, std::span<const std::size_t> starts) {
  bounds_.assign(1, 0);
  bounds_.insert(bounds_.end(), starts.begin(), starts.end());
  bounds_.push_back(rows.size());
  const std::size_t shared = SharedBytes(rows);
  entries_.resize(rows.size());
  merged_.resize(rows.size());
  std::ranges::transform(rows, entries_.begin(), [&](std::uint64_t row) {
    return Entry{FrontOf(KeyOf(row).substr(shared)), row};
  });

  const std::size_t runs = bounds_.size() - 1;
  for (std::size_t width = 1; width < runs; width *= 2) {
    const auto at = [&](std::size_t run) { return entries_.data() + bounds_[std::min(run, runs)]; };
    for (std::size_t run = 0; run < runs; run += 2 * width) {
      MergeTwo({at(run), at(run + width)}, {at(run + width), at(run + (2 * width))},
               merged_.data() + bounds_[run]);
    }
    entries_.swap(merged_);
  }
  std::ranges::transform(entries_, rows.begin(), &Entry::row);
}

}  // namespace partitiond::client
