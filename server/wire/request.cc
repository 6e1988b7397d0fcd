#include "partitiond/wire/request.h"

#include <fmt/core.h>

#include "partitiond/base/error.h"

namespace partitiond::wire {

namespace {

absl::StatusOr<Spec::Table> ReadTable(const v1::Spec& message) {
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
                       .partition_by = message.short_form().partition_by(),
                       .sort_by = message.short_form().sort_by()};
    case v1::Spec::kPaimonSchema:
      return PaimonSchema{message.paimon_schema().json()};
    case v1::Spec::TABLE_NOT_SET:
      break;
  }
  return Error(
      Reason::kInvalidRequest,
      "the request has no spec: set iceberg_table, iceberg_parts, short_form or paimon_schema");
}

absl::StatusOr<RowOrder::Kind> ReadOrderKind(v1::OrderKind kind) {
  switch (kind) {
    case v1::ORDER_KIND_UNSPECIFIED:
      return RowOrder::Kind::kAsGiven;
    case v1::ORDER_KIND_TABLE:
      return RowOrder::Kind::kTable;
    case v1::ORDER_KIND_Z_ORDER:
      return RowOrder::Kind::kZOrder;
    case v1::ORDER_KIND_HILBERT:
      return RowOrder::Kind::kHilbert;
    default:
      return Error(Reason::kInvalidRequest,
                   fmt::format("{} is not a kind of order", static_cast<int>(kind)));
  }
}

std::optional<ObjectStorageLayout> ReadLocations(const v1::PartitionOptions& options) {
  if (!options.has_locations()) return std::nullopt;
  const v1::ObjectStorageLayout& layout = options.locations();
  return ObjectStorageLayout{.table_location = layout.table_location(),
                             .data_location = layout.data_location(),
                             .omit_partition_paths = layout.omit_partition_paths(),
                             .file_name = layout.file_name(),
                             .first_number = layout.first_number()};
}

std::vector<BucketCount> ReadBucketCounts(const v1::PartitionOptions& options) {
  std::vector<BucketCount> counts;
  counts.reserve(options.bucket_counts_size());
  for (const v1::BucketCount& count : options.bucket_counts())
    counts.push_back({count.partition_json(), count.count()});
  return counts;
}

}  // namespace

absl::StatusOr<Spec> ReadSpec(const v1::Spec& message, const Limits& limits) {
  PARTITIOND_ASSIGN_OR_RETURN(const Spec::Table table, ReadTable(message));
  if (std::cmp_greater(message.order().columns_size(), limits.max_columns)) {
    return LimitError("the number of columns to cluster by", limits.max_columns, "max-columns");
  }
  if (message.order().ByteSizeLong() > limits.max_spec_bytes) {
    return LimitError("the spec's size in bytes", limits.max_spec_bytes, "max-spec-bytes");
  }
  RowOrder order;
  PARTITIOND_ASSIGN_OR_RETURN(order.kind, ReadOrderKind(message.order().kind()));
  for (const v1::ClusterColumn& column : message.order().columns()) {
    order.axes.push_back({.column = column.name(),
                          .min = column.has_min() ? std::optional(column.min()) : std::nullopt,
                          .max = column.has_max() ? std::optional(column.max()) : std::nullopt});
  }
  return Spec(table, std::move(order));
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
  if (message.ByteSizeLong() > limits.max_spec_bytes) {
    return LimitError("the options' size in bytes", limits.max_spec_bytes, "max-spec-bytes");
  }
  return PartitionOptions{
      .read = {.zone = read.zone(),
               .may_be_absent = {read.may_be_absent().begin(), read.may_be_absent().end()},
               .report_bad_rows = read.bad_rows() == v1::BAD_ROW_POLICY_REPORT},
      .group_ids = message.group_ids(),
      .row_tuples = message.row_tuples(),
      .return_converted_columns = message.return_converted_columns(),
      .sort_keys = message.sort_keys(),
      .summaries = message.summaries(),
      .locations = ReadLocations(message),
      .bucket_counts = ReadBucketCounts(message),
      .writer_count = message.writer_count()};
}

absl::StatusOr<AssignOptions> ReadAssignOptions(const v1::OpenAssigner& message,
                                                const Limits& limits) {
  AssignOptions options{.kind_column = message.kind_column(),
                        .assigner_count = message.assigner_count()};
  if (message.has_assigner_id()) options.assigner_id = message.assigner_id();
  PARTITIOND_ASSIGN_OR_RETURN(options.partition, ReadPartitionOptions(message.options(), limits));
  return options;
}

}  // namespace partitiond::wire
