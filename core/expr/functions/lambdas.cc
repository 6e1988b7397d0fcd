#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

std::vector<Function> LambdaFunctions() { return {}; }

}  // namespace partitiond::expr
