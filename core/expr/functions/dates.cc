#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

std::vector<Function> DateFunctions() { return {}; }

}  // namespace partitiond::expr
