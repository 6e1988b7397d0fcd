#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

// Rows as a caller gives them. Nothing here is trusted, and nothing is owned: the memory must
// outlive the call and its result.
namespace partitiond {

// An array in Arrow's layout, described as in the Arrow C data interface.
struct ArrowView {
  std::string_view name;
  std::string_view format;
  std::string_view extension;
  std::uint64_t length = 0;
  std::uint64_t offset = 0;
  // An empty validity bitmap means no nulls. A view array has no trailing buffer of sizes.
  std::vector<std::string_view> buffers;
  std::vector<ArrowView> children;
  std::vector<ArrowView> dictionary;  // the values of a dictionary array, as the one element
};

struct ColumnBatch {
  std::vector<ArrowView> columns;
  std::optional<std::uint32_t> row_count;  // needed only when there are no columns
};

struct JsonBatch {
  std::string_view lines;
};

// What expressions read besides the rows.
struct BatchContext {
  std::optional<std::int64_t> now_nanos;  // unset reads the clock
  std::string_view metadata_json;         // an object of the values that all rows share
  std::vector<ArrowView> metadata_columns;
};

struct Batch : std::variant<ColumnBatch, JsonBatch> {
  using variant::variant;

  BatchContext context;
};

}  // namespace partitiond
