#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

std::vector<Function> ComparisonFunctions() { return {}; }

}  // namespace partitiond::expr
