#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "partitiond/v1/spec.pb.h"

// Specs that hold only what partitioning needs. Table JSON can hold credentials, properties and
// long lists of snapshots: none of them is kept, and no error quotes the text.
namespace partitiond::client {

// From table metadata or a REST catalog's load-table reply. Without `spec_id`, the default spec.
absl::StatusOr<v1::Spec> IcebergTableSpec(std::string_view json,
                                          std::optional<int> spec_id = std::nullopt);

absl::StatusOr<v1::Spec> IcebergPartsSpec(
    std::string_view schema_json, std::string_view spec_json,
    std::optional<std::string_view> sort_order_json = std::nullopt);

// From a Paimon table's latest schema file. Of its options, only those that decide buckets and
// paths are kept.
absl::StatusOr<v1::Spec> PaimonSchemaSpec(std::string_view json);

// From `id long, ts timestamptz`, `day(ts), bucket(16, id)` and `ts desc nulls last`.
v1::Spec ShortFormSpec(std::string columns, std::string partition_by, std::string sort_by = {});

// An Iceberg schema, for `Derivation.input_schema_json`.
absl::StatusOr<std::string> InputSchemaJson(std::string_view schema_json);

// One column of a clustering curve, with the least and greatest value that the curve spans.
struct Axis {
  std::string column;
  std::optional<std::pair<std::string, std::string>> range;
};

// These return `spec` with an order for the rows of each group.
v1::Spec InTableOrder(v1::Spec spec);
v1::Spec InZOrder(v1::Spec spec, const std::vector<Axis>& axes);
v1::Spec InHilbertOrder(v1::Spec spec, const std::vector<Axis>& axes);

}  // namespace partitiond::client
