#pragma once

#include "partitiond/expr/node.h"

namespace partitiond::expr {

// `operation` is one of + - * / %, and both operands are decimals.
NodePtr DecimalArithmetic(char operation, const NodePtr& left, const NodePtr& right);

}  // namespace partitiond::expr
