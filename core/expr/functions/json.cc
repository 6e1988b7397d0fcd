#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

std::vector<Function> JsonFunctions() { return {}; }

}  // namespace partitiond::expr
