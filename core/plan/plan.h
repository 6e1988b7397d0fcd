#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "partitiond/base/limits.h"
#include "partitiond/column/bad_rows.h"
#include "partitiond/column/batch.h"
#include "partitiond/column/column.h"
#include "partitiond/column/read_options.h"
#include "partitiond/layout/groups.h"
#include "partitiond/plan/description.h"
#include "partitiond/plan/spec.h"

namespace partitiond {

// Iceberg's object-storage layout.
struct ObjectStorageLayout {
  std::string table_location;
  std::string data_location;  // empty means "data" under the table's location
  bool omit_partition_paths = false;
  std::string file_name;  // "{n}" in it stands for `first_number` plus the group's position
  std::uint64_t first_number = 0;
};

struct PartitionOptions {
  ReadOptions read;
  bool group_ids = false;
  bool row_tuples = false;
  // Return each column that was converted to the table's type, even if no value changed.
  bool return_converted_columns = false;
  bool sort_keys = false;
  bool summaries = false;
  std::optional<ObjectStorageLayout> locations;
};

// A column as it was partitioned, with nulls in bad rows.
struct ReturnedColumn {
  std::vector<std::string> path;
  Column values;
};

// One partition field's values over all groups.
struct FieldSummary {
  bool contains_null = false;
  bool contains_nan = false;
  // The least and greatest of the other values, or no rows if there are none.
  Column bounds;      // as manifest bytes
  Column bound_keys;  // as bytes that compare as they do
};

// What a filter on rows says of partitions.
struct Projection {
  std::string inclusive_json;
  std::string strict_json;
  // Indexes of the tuples that were given.
  Vector<std::uint32_t> may_match;
  Vector<std::uint32_t> match_wholly;
};

// Where the rows of a batch belong. It may borrow the batch's memory.
struct PartitionResult {
  std::uint32_t row_count = 0;
  Groups groups;

  // A value for each group. The vectors have a column for each partition field.
  std::vector<Column> tuples;
  std::vector<Column> manifest_bytes;
  Column paths;
  Column keys;                      // equal across batches exactly when the tuples are
  std::optional<Column> locations;  // on request

  // On request, a value for each row.
  Vector<std::uint32_t> group_ids;
  std::vector<Column> row_tuples;
  std::optional<Column> sort_keys;

  std::vector<FieldSummary> summaries;  // on request

  std::vector<ReturnedColumn> returned_columns;
  std::vector<std::string> absent_columns;
  std::vector<std::string> undecided_columns;  // no JSON row shows whether they are absent
  BadRows bad_rows;
};

// A compiled spec. Immutable, so any number of threads may use it at once.
class Plan {
 public:
  static absl::StatusOr<std::shared_ptr<const Plan>> Compile(const Spec& spec,
                                                             const Limits& limits = {});
  virtual ~Plan() = default;

  virtual const Description& description() const = 0;

  // This and Project obey the thread's WorkScope, and return its error rather than throwing.
  virtual absl::StatusOr<PartitionResult> Partition(const Batch& batch,
                                                    const PartitionOptions& options) const = 0;

  // `filter_json` is an Iceberg predicate. `tuples`, if any, has a column for each partition field.
  virtual absl::StatusOr<Projection> Project(std::string_view filter_json,
                                             const std::optional<Batch>& tuples) const = 0;

  // About how much memory the plan holds.
  virtual std::size_t Footprint() const = 0;
};

}  // namespace partitiond
