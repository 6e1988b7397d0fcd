#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

std::vector<Function> ContextFunctions() { return {}; }

}  // namespace partitiond::expr
