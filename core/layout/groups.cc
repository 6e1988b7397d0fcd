#include "partitiond/layout/groups.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "partitiond/column/builder.h"
#include "partitiond/column/packed_bytes.h"
#include "partitiond/column/row_runs.h"
#include "partitiond/layout/codes.h"

namespace partitiond {
namespace {

template <class T>
char* PutFront(T value, char* key) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    key = PutFront(static_cast<std::uint32_t>(value.size()), key);
    return key + value.copy(key, value.size());
  } else {
    value = Canonical(value);
    std::memcpy(key, &value, sizeof value);
    return key + sizeof value;
  }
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

Vector<std::uint32_t> Ascending(std::size_t count) {
  Vector<std::uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0U);
  return numbers;
}

void CountCodes(std::span<const std::uint32_t> codes, std::uint32_t* tally) {
#pragma GCC unroll 4
  for (const std::uint32_t code : codes) ++tally[code];
}

// The `count` codes that are marked in `unseen`, in order of first appearance, and a spare place.
// Rows in no order show them all early on.
Vector<std::uint32_t> CodesInOrder(std::span<const std::uint32_t> codes,
                                   std::span<std::uint8_t> unseen, std::size_t count) {
  Vector<std::uint32_t> ordered(count + 1);
  std::uint32_t* next = ordered.data();
  const std::uint32_t* const end = next + count;
  for (const std::uint32_t* code = codes.data(); next != end; ++code) {
    *next = *code;
    next += std::exchange(unseen[*next], 0);
  }
  return ordered;
}

template <bool kFetchAhead>
void PlaceRows(std::span<const std::uint32_t> codes, std::uint32_t row, std::uint32_t* places,
               std::span<std::uint32_t> rows) {
#pragma GCC unroll 4
  for (const std::uint32_t code : codes) {
    const std::size_t place = places[code]++;
    if constexpr (kFetchAhead) __builtin_prefetch(&rows[std::min(place + 16, rows.size() - 1)], 1);
    rows[place] = row++;
  }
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

// A counting sort by code. Each run of rows has its own tally of each code, which holds its count
// of rows, and then where its next row goes.
Groups GroupRows(std::span<const Column> columns, std::size_t row_count, const BadRows& left_out) {
  constexpr std::size_t kLeastRunRows = 65'536;
  Codes codes = EncodeRows(columns, row_count);
  if (codes.count == 1 && row_count > 0 && left_out.empty()) {
    return {.offsets = {0, static_cast<std::uint32_t>(row_count)}, .rows = Ascending(row_count)};
  }
  const auto left_out_code = static_cast<std::uint32_t>(codes.count);
  for (const std::uint32_t row : left_out.Rows()) codes.of_row[row] = left_out_code;
  const std::span<const std::uint32_t> of_row = codes.of_row;

  const std::size_t stride = codes.count + 16;  // so that no two runs write to one cache line
  const RowRuns runs(row_count, std::max(kLeastRunRows, 8 * stride));
  Vector<std::uint32_t> tallies(runs.size() * stride, 0);
  runs.Share([&](std::size_t run, std::size_t first, std::size_t count) {
    CountCodes(of_row.subspan(first, count), &tallies[run * stride]);
  });

  Vector<std::uint8_t> unseen(codes.count + 1, 0);
  for (std::size_t run = 0; run < runs.size(); ++run) {
    std::transform(unseen.begin(), unseen.end() - 1, &tallies[run * stride], unseen.begin(),
                   [](std::uint8_t used, std::uint32_t count) { return used | (count != 0); });
  }
  const std::size_t group_count = std::accumulate(unseen.begin(), unseen.end(), std::uint32_t{0});
  if (group_count == row_count) return {Ascending(row_count + 1), Ascending(row_count)};

  // Each group's code gives way to its offset. The rows that are left out go after the last.
  Groups groups{.offsets = CodesInOrder(of_row, unseen, group_count),
                .rows = Vector<std::uint32_t>(row_count)};
  groups.offsets.back() = left_out_code;
  std::uint32_t placed = 0;
  for (std::uint32_t& offset : groups.offsets) {
    for (std::size_t at = std::exchange(offset, placed); at < tallies.size(); at += stride)
      placed += std::exchange(tallies[at], placed);
  }

  // The processor foresees writes to a few places, and for very many the cache has no room.
  const bool is_scattered = group_count > 64 && group_count < 16'384;
  const bool fetch_ahead = is_scattered && row_count >= 4 * kLeastRunRows;
  // Fewer rows fit the cache whole, and a sweep fetches them faster than scattered writes do.
  if (is_scattered && runs.size() == 1 && !fetch_ahead) std::ranges::fill(groups.rows, 0);
  runs.Share([&](std::size_t run, std::size_t first, std::size_t count) {
    const auto place = fetch_ahead ? PlaceRows<true> : PlaceRows<false>;
    place(of_row.subspan(first, count), first, &tallies[run * stride], groups.rows);
  });
  groups.rows.resize(groups.offsets.back());
  return groups;
}

// For each column, a byte that says whether there is a value, and then the value.
Column GroupKeys(std::span<const Column> columns, std::size_t row_count) {
  const auto for_each_value = [&](const auto& visit) {
    for (const Column& column : columns) {
      VisitStorage(column.type(), [&]<class T>(T) {
        const auto values = ValuesOf<T>(column);
        const std::span<const std::uint8_t> valid = column.validity();
        if (valid.empty()) {
          for (std::size_t row = 0, end = row_count; row < end; ++row)
            visit(row, true, values[row]);
        }
        for (std::size_t row = 0; row < valid.size(); ++row)
          visit(row, valid[row] != 0, values[row]);
      });
    }
  };
  Vector<std::size_t> sizes(row_count, columns.size());
  for_each_value([sizes = sizes.data()]<class T>(std::size_t row, bool is_valid, T value) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      sizes[row] += is_valid ? sizeof(std::uint32_t) + value.size() : 0;
    } else {
      sizes[row] += is_valid ? sizeof value : 0;
    }
  });
  PackedBytes keys = PackedBytes::WithStarts(sizes);
  for_each_value([data = keys.data.data(), ends = keys.offsets.data() + 1](
                     std::size_t row, bool is_valid, auto value) {
    char* end = PutFront<char>(is_valid, data + ends[row]);
    if (is_valid) end = PutFront(value, end);
    ends[row] = end - data;
  });
  return std::move(keys).Finish({Kind::kBinary});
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
