#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "partitiond/client/packed_view.h"
#include "partitiond/plan/plan.h"

// Groups that two ints identify, as an answer: for each, those ints, its size and its rows.
namespace partitiond::bench {

inline std::vector<std::int32_t> IntsOf(const v1::ArrowData& array) {
  std::vector<std::int32_t> values(array.length());
  std::memcpy(values.data(), array.buffers(1).data().data(), values.size() * sizeof(values[0]));
  return values;
}

template <class RowsOf>
std::vector<std::int32_t> Flatten(std::span<const std::int32_t> first,
                                  std::span<const std::int32_t> second, const RowsOf& rows_of) {
  std::vector<std::int32_t> answer;
  for (std::size_t group = 0; group < first.size(); ++group) {
    const auto rows = rows_of(group);
    answer.insert(answer.end(),
                  {first[group], second[group], static_cast<std::int32_t>(rows.size())});
    answer.insert(answer.end(), rows.begin(), rows.end());
  }
  return answer;
}

inline std::vector<std::int32_t> FlattenGroups(const Column& first, const Column& second,
                                               const Groups& groups) {
  return Flatten(first.values<std::int32_t>(), second.values<std::int32_t>(),
                 [&](std::size_t group) { return groups.RowsOf(group); });
}

inline std::vector<std::int32_t> FlattenGroups(const v1::ArrowData& first,
                                               const v1::ArrowData& second,
                                               const client::PackedView& groups) {
  return Flatten(IntsOf(first), IntsOf(second),
                 [&](std::size_t group) { return groups.rows(group); });
}

}  // namespace partitiond::bench
