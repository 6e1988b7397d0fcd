#include "partitiond/client/row_count.h"

#include <fmt/core.h>

#include <algorithm>

#include "partitiond/base/error.h"
#include "partitiond/client/packed_view.h"

namespace partitiond::client {
namespace {

std::uint64_t CountJsonRows(std::string_view text) {
  std::uint64_t rows = 0;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (!IsBlankLine(line)) ++rows;
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return rows;
}

std::uint64_t LengthOf(const v1::Column& column) {
  if (column.has_arrow()) return column.arrow().length();
  const v1::ValueList& list = column.list();
  if (list.structs().fields_size() > 0) return LengthOf(list.structs().fields(0));
  // All but one of these are empty.
  return std::max(
      {list.booleans().values_size(), list.longs().values_size(), list.floats().values_size(),
       list.doubles().values_size(), list.strings().values_size(), list.binaries().values_size(),
       list.dates().values_size(), list.times().values_size(), list.timestamps().values_size()});
}

}  // namespace

bool IsBlankLine(std::string_view line) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line.find_first_not_of(" \t\r") == std::string_view::npos;
}

std::uint64_t CountRows(const Batch& batch) {
  if (const auto* lines = std::get_if<JsonLines>(&batch)) return CountJsonRows(lines->text);
  if (const auto* columns = std::get_if<std::vector<Column>>(&batch)) {
    return columns->empty() ? 0 : columns->front().length;
  }
  const v1::Batch& message = std::get<std::reference_wrapper<const v1::Batch>>(batch);
  if (!message.has_columns()) return CountJsonRows(message.json_lines());
  const v1::ColumnSet& set = message.columns();
  return set.has_row_count() || set.columns().empty() ? set.row_count() : LengthOf(set.columns(0));
}

absl::Status CheckWhole(const v1::PartitionResult& result, std::uint64_t rows_sent) {
  std::uint64_t answered =
      result.bad_rows().rows_size() + result.packed_groups().rows().size() / sizeof(std::uint32_t);
  for (const v1::Group& group : result.groups()) answered += group.rows_size();
  if (answered != rows_sent || result.row_count() != rows_sent) {
    return absl::InternalError(
        fmt::format("the reply does not add up: it counts {} rows and lists {}, of {} sent",
                    result.row_count(), answered, rows_sent));
  }
  return result.has_packed_groups() ? PackedView::Of(result).status() : absl::OkStatus();
}

}  // namespace partitiond::client
