#include "partitiond/layout/groups.h"

#include <numeric>
#include <string>

#include "partitiond/column/builder.h"
#include "partitiond/layout/codes.h"

namespace partitiond {
namespace {

template <class T>
void AppendBytesOf(T value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class T>
T TakeFront(std::string_view& key) {
  T value{};
  std::size_t size = sizeof value;
  if constexpr (std::is_same_v<T, std::string_view>) {
    size = TakeFront<std::uint32_t>(key);
    value = key.substr(0, size);
  } else {
    key.copy(reinterpret_cast<char*>(&value), size);
  }
  key.remove_prefix(size);
  return value;
}

}  // namespace

Vector<std::uint32_t> Groups::FirstRows() const {
  Vector<std::uint32_t> first(size());
  for (std::size_t group = 0; group < size(); ++group) first[group] = rows[offsets[group]];
  return first;
}

Vector<std::uint32_t> Groups::GroupIds(std::size_t row_count) const {
  Vector<std::uint32_t> ids(row_count, kNoGroup);
  for (std::uint32_t group = 0; group < size(); ++group) {
    for (const std::uint32_t row : RowsOf(group)) ids[row] = group;
  }
  return ids;
}

// A counting sort by code.
Groups GroupRows(std::span<const Column> columns, std::size_t row_count, const BadRows& left_out) {
  Codes codes = EncodeRows(columns, row_count);
  const auto left_out_code = static_cast<std::uint32_t>(codes.count);
  const Vector<std::uint32_t> left_out_rows = left_out.Rows();
  for (const std::uint32_t row : left_out_rows) codes.of_row[row] = left_out_code;

  // Holds each code's count of rows, and then where its next row goes.
  Vector<std::uint32_t> tally(codes.count + 1, 0);
  tally[left_out_code] = 1;  // never seen for the first time, so never a group
  Vector<std::uint32_t> codes_in_order(std::min<std::size_t>(codes.count, row_count));
  std::size_t group_count = 0;
  for (const std::uint32_t code : codes.of_row) {
    if (tally[code]++ == 0) codes_in_order[group_count++] = code;
  }

  Groups groups{.offsets = Vector<std::uint32_t>(group_count + 1),
                .rows = Vector<std::uint32_t>(row_count)};
  std::uint32_t placed = 0;
  for (std::size_t group = 0; group < group_count; ++group) {
    groups.offsets[group] = placed;
    placed += std::exchange(tally[codes_in_order[group]], placed);
  }
  groups.offsets[group_count] = tally[left_out_code] = placed;

  if (group_count == 1 && left_out_rows.empty()) {
    std::iota(groups.rows.begin(), groups.rows.end(), 0);
  } else {
    std::uint32_t row = 0;
    for (const std::uint32_t code : codes.of_row) groups.rows[tally[code]++] = row++;
  }
  groups.rows.resize(placed);
  return groups;
}

Column GroupKeys(std::span<const Column> columns, std::size_t row_count) {
  return BuildText({Kind::kBinary}, row_count, [&](std::size_t row, std::string& key) {
    for (const Column& column : columns) {
      key += column.IsNull(row) ? '\0' : '\1';
      if (column.IsNull(row)) continue;
      VisitStorage(column.type(), [&]<class T>(T) {
        const T value = ValuesOf<T>(column)[row];
        if constexpr (std::is_same_v<T, std::string_view>) {
          AppendBytesOf(static_cast<std::uint32_t>(value.size()), key);
          key += value;
        } else {
          AppendBytesOf(Canonical(value), key);
        }
      });
    }
  });
}

std::vector<Column> ColumnsOfKeys(std::span<const std::string_view> keys,
                                  std::span<const Type> types) {
  Vector<std::string_view> unread(keys.begin(), keys.end());
  std::vector<Column> columns;
  columns.reserve(types.size());
  for (const Type& type : types) {
    ColumnBuilder builder(type, keys.size());
    VisitStorage(type, [&]<class T>(T) {
      for (std::string_view& key : unread) {
        if (TakeFront<char>(key) == '\0') {
          builder.AppendNull();
        } else {
          builder.Append(TakeFront<T>(key));
        }
      }
    });
    columns.push_back(std::move(builder).Finish());
  }
  return columns;
}

}  // namespace partitiond
