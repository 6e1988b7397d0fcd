#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

std::vector<Function> FingerprintFunctions() { return {}; }

}  // namespace partitiond::expr
