#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <string_view>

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

// From `id long, ts timestamptz` and `day(ts), bucket(16, id)`.
v1::Spec ShortFormSpec(std::string columns, std::string partition_by);

}  // namespace partitiond::client
