#include "partitiond/column/read.h"

#include <algorithm>

#include "partitiond/base/error.h"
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
  for (const std::size_t input : read.absent) {
    const std::string& name = inputs[input].name;
    if (std::ranges::find(options.may_be_absent, name) != options.may_be_absent.end()) continue;
    return Error(Reason::kMissingColumn,
                 "the spec needs this column, but the batch lacks it; check its spelling, or "
                 "declare that it may be absent",
                 name);
  }
  return read;
}

absl::Status FirstBadRow(const BadRows& bad_rows) {
  if (bad_rows.empty()) return absl::OkStatus();
  const auto& [row, fault] = *bad_rows.faults().begin();
  return Error(
      {.reason = Reason::kBadRow, .cause = fault.cause, .field = fault.column, .row = row});
}

}  // namespace partitiond
