#pragma once

#include <absl/status/statusor.h>

#include <string_view>

#include "partitiond/paimon/table.h"
#include "partitiond/plan/plan.h"

namespace partitiond {

// Plan::Project for a Paimon table: the buckets in which a row may match.
absl::StatusOr<Projection> ProjectPaimon(std::string_view filter_json,
                                         const ProjectOptions& options, const paimon::Table& table,
                                         const Limits& limits);

}  // namespace partitiond
