#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

std::vector<Function> NetworkFunctions() { return {}; }

}  // namespace partitiond::expr
