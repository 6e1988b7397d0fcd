#pragma once

#include <vector>

#include "partitiond/expr/registry.h"

namespace partitiond::expr {

// AND, OR, NOT and the tests for null, which belong to the family of comparisons.
std::vector<Function> LogicFunctions();

}  // namespace partitiond::expr
