#pragma once

#include <optional>
#include <string_view>
#include <variant>

// The ways to give a table's definition. The text is needed only while a plan is made from it.
namespace partitiond {

// Table metadata, or a REST catalog's load-table reply.
struct IcebergTable {
  std::string_view json;
  std::optional<int> spec_id;  // the table's default if unset
};

struct IcebergParts {
  std::string_view schema_json;
  std::string_view spec_json;
  std::string_view sort_order_json;  // may be empty
};

struct ShortForm {
  std::string_view columns;       // "id long, ts timestamptz"
  std::string_view partition_by;  // "day(ts), bucket(16, id)"
};

using Spec = std::variant<IcebergTable, IcebergParts, ShortForm>;

}  // namespace partitiond
