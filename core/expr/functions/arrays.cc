#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

std::vector<Function> ArrayFunctions() { return {}; }

}  // namespace partitiond::expr
