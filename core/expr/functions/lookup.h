#pragma once

#include "partitiond/expr/call.h"

namespace partitiond::expr {

Bound BindLookup(Call& call);

}  // namespace partitiond::expr
