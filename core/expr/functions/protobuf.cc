#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

std::vector<Function> ProtobufFunctions() { return {}; }

}  // namespace partitiond::expr
