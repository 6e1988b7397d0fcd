#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

std::vector<Function> ArithmeticFunctions() { return {}; }

}  // namespace partitiond::expr
