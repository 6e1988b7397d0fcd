#include "partitiond/column/read.h"

#include <algorithm>

#include "partitiond/base/error.h"
#include "partitiond/column/names.h"
#include "partitiond/column/read_columns.h"
#include "partitiond/column/read_json.h"
#include "partitiond/column/zone.h"

namespace partitiond {

absl::StatusOr<InputBatch> ReadBatch(const Batch& batch, std::span<const InputColumn> inputs,
                                     const ReadOptions& options, const Limits& limits) {
  ReadContext context{.inputs = inputs, .limits = limits};
  PARTITIOND_ASSIGN_OR_RETURN(context.zone, LoadZone(options.zone));
  const auto* json = std::get_if<JsonBatch>(&batch);
  PARTITIOND_ASSIGN_OR_RETURN(InputBatch read,
                              json != nullptr ? ReadJsonLines(json->lines, context)
                                              : ReadColumns(std::get<ColumnBatch>(batch), context));
  for (const std::string& name : read.absent) {
    const bool has_twin = std::ranges::any_of(
        std::ranges::find(inputs, name, &InputColumn::name)->path, &PathStep::has_twin);
    const auto names_it = [&](const std::string& given) {
      return has_twin ? given == name : SameButForCase(given, name);
    };
    if (std::ranges::any_of(options.may_be_absent, names_it)) continue;
    // The column may well be in a line that could not be read.
    if (!options.report_bad_rows && !read.bad_rows.empty() &&
        read.bad_rows.faults().begin()->second.column.empty())
      return FirstBadRow(read.bad_rows);
    return Error(Reason::kMissingColumn,
                 "the spec needs this column, but the batch lacks it; check its spelling, or "
                 "declare that it may be absent",
                 name);
  }
  return read;
}

absl::StatusOr<InputBatch> ReadJsonObject(std::string_view json,
                                          std::span<const InputColumn> inputs,
                                          const ReadOptions& options, const Limits& limits) {
  if (Trimmed(WithoutBom(json)).empty()) json = "{}";
  Vector<char> line(json.size());
  std::ranges::replace_copy(json, line.begin(), '\n', '\t');
  PARTITIOND_ASSIGN_OR_RETURN(
      InputBatch read, ReadBatch(JsonBatch{{line.data(), line.size()}}, inputs, options, limits));
  if (read.bad_rows.empty()) return read;
  const RowFault& fault = read.bad_rows.faults().begin()->second;
  return Error(Reason::kBadRow, fault.cause, fault.column);
}

absl::Status FirstBadRow(const BadRows& bad_rows) {
  if (bad_rows.empty()) return absl::OkStatus();
  const auto& [row, fault] = *bad_rows.faults().begin();
  return Error(
      {.reason = Reason::kBadRow, .cause = fault.cause, .field = fault.column, .row = row});
}

}  // namespace partitiond
