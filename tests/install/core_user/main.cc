// Usage: user COLUMNS PARTITION_BY JSON_LINES
// Prints each group's path, computed in this process.

#include <fmt/core.h>

#include <cstddef>

#include "partitiond/base/error.h"
#include "partitiond/plan/plan.h"

namespace {

absl::Status PrintPaths(const partitiond::ShortForm& spec, const partitiond::JsonBatch& rows) {
  PARTITIOND_ASSIGN_OR_RETURN(const auto plan, partitiond::Plan::Compile(spec));
  PARTITIOND_ASSIGN_OR_RETURN(const auto result, plan->Partition(rows, {}));
  for (std::size_t group = 0; group < result.groups.size(); ++group) {
    fmt::print("{}\n", result.paths.bytes()[group]);
  }
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const absl::Status status =
      PrintPaths({.columns = argv[1], .partition_by = argv[2]}, {.lines = argv[3]});
  if (!status.ok()) fmt::print(stderr, "{}\n", status.ToString());
  return status.ok() ? 0 : 1;
}
