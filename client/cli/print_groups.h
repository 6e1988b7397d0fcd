#pragma once

#include <cstddef>
#include <deque>

#include "partitiond/client/group_merger.h"

namespace partitiond::cli {

// A line a group, in order of first appearance.
void PrintGroupsAsJson(const std::deque<client::MergedGroup>& groups);

// The `top` largest groups, or all for 0, and then a summary of all.
void PrintGroupsAsTable(const std::deque<client::MergedGroup>& groups, std::size_t top);

}  // namespace partitiond::cli
