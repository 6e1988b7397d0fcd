#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

std::vector<Function> UrlFunctions() { return {}; }

}  // namespace partitiond::expr
