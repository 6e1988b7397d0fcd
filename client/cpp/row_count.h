#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <string_view>

#include "partitiond/client/batch.h"
#include "partitiond/v1/result.pb.h"

namespace partitiond::client {

// Whether a line of JSON Lines, without its line feed, is no row.
bool IsBlankLine(std::string_view line);

std::uint64_t CountRows(const Batch& batch);

// Fails unless the groups and bad rows of `result` add up to `rows_sent`.
absl::Status CheckWhole(const v1::PartitionResult& result, std::uint64_t rows_sent);

}  // namespace partitiond::client
