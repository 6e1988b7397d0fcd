#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

std::vector<Function> EncodingFunctions() { return {}; }

}  // namespace partitiond::expr
