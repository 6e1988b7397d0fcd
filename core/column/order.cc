#include "partitiond/column/order.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace partitiond {

int CompareValues(const Column& left, std::size_t left_row, const Column& right,
                  std::size_t right_row) {
  return VisitStorage(left.type(), [&]<class T>(T) {
    const T first = ValuesOf<T>(left)[left_row];
    const T second = ValuesOf<T>(right)[right_row];
    if constexpr (std::is_same_v<T, std::string_view>) {
      return first.compare(second);
    } else {
      return int{Ordinal(first) > Ordinal(second)} - int{Ordinal(first) < Ordinal(second)};
    }
  });
}

bool IsNan(const Column& column, std::size_t row) {
  if (column.IsNull(row)) return false;
  const Kind kind = column.type().kind;
  return (kind == Kind::kFloat && std::isnan(column.values<float>()[row])) ||
         (kind == Kind::kDouble && std::isnan(column.values<double>()[row]));
}

Column SortedDistinct(const Column& values) {
  const auto compare = [&](std::uint32_t left, std::uint32_t right) {
    return CompareValues(values, left, values, right);
  };
  Vector<std::uint32_t> rows(values.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::sort(rows, [&](auto left, auto right) { return compare(left, right) < 0; });
  const auto repeats =
      std::ranges::unique(rows, [&](auto left, auto right) { return compare(left, right) == 0; });
  rows.erase(repeats.begin(), repeats.end());
  return values.Take(rows);
}

Column CommonValues(const Column& left, const Column& right) {
  Vector<std::uint32_t> common;
  for (std::size_t in_left = 0, in_right = 0; in_left < left.size() && in_right < right.size();) {
    const int order = CompareValues(left, in_left, right, in_right);
    if (order == 0) common.push_back(in_left);
    in_left += order <= 0 ? 1 : 0;
    in_right += order >= 0 ? 1 : 0;
  }
  return left.Take(common);
}

}  // namespace partitiond
