#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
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

struct PartitionOptions {
  ReadOptions read;
  bool group_ids = false;
  bool row_tuples = false;
  // Return each column that was converted to the table's type, even if no value changed.
  bool return_converted_columns = false;
};

// A column as it was partitioned, with nulls in bad rows.
struct ReturnedColumn {
  std::vector<std::string> path;
  Column values;
};

// Where the rows of a batch belong. It may borrow the batch's memory.
struct PartitionResult {
  std::uint32_t row_count = 0;
  Groups groups;

  // A value for each group. The vectors have a column for each partition field.
  std::vector<Column> tuples;
  std::vector<Column> manifest_bytes;
  Column paths;
  Column keys;  // equal across batches exactly when the tuples are

  // On request, a value for each row.
  Vector<std::uint32_t> group_ids;
  std::vector<Column> row_tuples;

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

  // Obeys the thread's WorkScope, and returns its error rather than throwing.
  virtual absl::StatusOr<PartitionResult> Partition(const Batch& batch,
                                                    const PartitionOptions& options) const = 0;

  // About how much memory the plan holds.
  virtual std::size_t Footprint() const = 0;
};

}  // namespace partitiond
