#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

std::vector<Function> ConditionFunctions() { return {}; }

}  // namespace partitiond::expr
