#pragma once

#include "partitiond/expr/call.h"

namespace partitiond::expr {

Bound BindWidthBucket(Call& call);

}  // namespace partitiond::expr
