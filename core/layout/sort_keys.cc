#include <algorithm>
#include <array>
#include <functional>
#include <string>

#include "partitiond/column/builder.h"
#include "partitiond/column/order.h"
#include "partitiond/layout/sort.h"

namespace partitiond {
namespace {

constexpr char kNullFirst = 0;
constexpr char kValue = 1;
constexpr char kNullLast = 2;

// No value's bytes are a prefix of another's, so inverting them reverses the order.
void AppendAscending(const Column& column, std::size_t row, std::string& key) {
  VisitStorage(column.type(), [&]<class T>(T) {
    const T value = ValuesOf<T>(column)[row];
    if constexpr (!std::is_same_v<T, std::string_view>) {
      auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(Ordinal(value));
      std::ranges::reverse(bytes);
      key.append(bytes.data(), bytes.size());
    } else if (column.type().length > 0) {
      key += value;
    } else {
      for (const char byte : value) {
        key += byte;
        if (byte == '\0') key += '\xff';
      }
      key.append(2, '\0');
    }
  });
}

}  // namespace

Column SortKeys(std::span<const SortColumn> columns, std::size_t row_count) {
  std::size_t longest_values = 0;
  for (const SortColumn& column : columns) longest_values += column.values.LongestBytes();
  const Reservation room_for_one_key(4 * longest_values);

  return BuildText({Kind::kBinary}, row_count, [&](std::size_t row, std::string& key) {
    for (const auto& [values, descending, nulls_first] : columns) {
      if (values.IsNull(row)) {
        key += nulls_first ? kNullFirst : kNullLast;
        continue;
      }
      key += kValue;
      const std::size_t start = key.size();
      AppendAscending(values, row, key);
      if (descending)
        std::transform(key.begin() + start, key.end(), key.begin() + start, std::bit_not());
    }
  });
}

}  // namespace partitiond
