#include "partitiond/wire/request.h"

#include <fmt/core.h>

#include "partitiond/base/error.h"

namespace partitiond::wire {

absl::StatusOr<Spec> ReadSpec(const v1::Spec& message) {
  switch (message.table_case()) {
    case v1::Spec::kIcebergTable: {
      const v1::IcebergTable& table = message.iceberg_table();
      return IcebergTable{
          .json = table.json(),
          .spec_id = table.has_spec_id() ? std::optional(table.spec_id()) : std::nullopt};
    }
    case v1::Spec::kIcebergParts: {
      const v1::IcebergParts& parts = message.iceberg_parts();
      return IcebergParts{.schema_json = parts.schema_json(),
                          .spec_json = parts.spec_json(),
                          .sort_order_json = parts.sort_order_json()};
    }
    case v1::Spec::kShortForm:
      return ShortForm{.columns = message.short_form().columns(),
                       .partition_by = message.short_form().partition_by()};
    case v1::Spec::TABLE_NOT_SET:
      break;
  }
  return Error(Reason::kInvalidRequest,
               "the request has no spec: set iceberg_table, iceberg_parts or short_form");
}

absl::StatusOr<PartitionOptions> ReadPartitionOptions(const v1::PartitionOptions& message,
                                                      const Limits& limits) {
  const v1::ReadOptions& read = message.read();
  if (!v1::BadRowPolicy_IsValid(read.bad_rows())) {
    return Error(Reason::kInvalidRequest,
                 fmt::format("{} is not a bad row policy", static_cast<int>(read.bad_rows())));
  }
  if (std::cmp_greater(read.may_be_absent_size(), limits.max_columns)) {
    return LimitError("the number of names in may_be_absent", limits.max_columns, "max-columns");
  }
  return PartitionOptions{
      .read = {.zone = read.zone(),
               .may_be_absent = {read.may_be_absent().begin(), read.may_be_absent().end()},
               .report_bad_rows = read.bad_rows() == v1::BAD_ROW_POLICY_REPORT},
      .group_ids = message.group_ids(),
      .row_tuples = message.row_tuples(),
      .return_converted_columns = message.return_converted_columns()};
}

}  // namespace partitiond::wire
