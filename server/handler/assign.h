#pragma once

#include <absl/status/status.h>

#include <optional>

#include "partitiond/handler/handler.h"

// The AssignBuckets method.
namespace partitiond::server {

absl::Status AssignBuckets(Job& job, CallState& state);

std::optional<Vector<char>> RefuseAssignStep(CallState& state, const absl::Status& status);

}  // namespace partitiond::server
