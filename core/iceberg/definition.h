#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <string_view>

#include "partitiond/base/limits.h"

namespace partitiond::iceberg {

// All of a table that decides where its rows go, and nothing else.
struct Definition {
  std::string schema_json;
  std::string spec_json;
  std::string sort_order_json;  // empty if unsorted
};

// From table metadata or a REST load-table reply. The spec is the default unless one is chosen.
absl::StatusOr<Definition> DefinitionOfTable(std::string_view json, std::optional<int> spec_id);

// From text such as "id long, ts timestamptz", "day(ts), bucket(16, id)" and "ts desc".
absl::StatusOr<Definition> DefinitionOfShortForm(std::string_view columns,
                                                 std::string_view partition_by,
                                                 std::string_view sort_by, const Limits& limits);

}  // namespace partitiond::iceberg
