#pragma once

#include <cstddef>
#include <cstdint>

namespace partitiond {

// Bounds on what a caller may ask. An error names the limit as its comment here does.
struct Limits {
  // "max-rows": rows in one batch. At most 2^31.
  std::uint32_t max_rows = 4U << 20;
  // "max-columns": columns in one batch, and fields in one spec.
  std::uint32_t max_columns = 1024;
  // "max-nesting": levels of structs in a schema or a batch.
  std::uint32_t max_nesting = 32;
  // "max-spec-bytes": the text of a spec as sent.
  std::size_t max_spec_bytes = std::size_t{8} << 20;
  // "max-column-bytes": one column's values once dictionaries and views are resolved.
  std::size_t max_column_bytes = std::size_t{1} << 30;
};

}  // namespace partitiond
