#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

std::vector<Function> TransformFunctions() { return {}; }

}  // namespace partitiond::expr
