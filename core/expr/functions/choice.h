#pragma once

#include <vector>

#include "partitiond/expr/node.h"

namespace partitiond::expr {

struct Branch {
  NodePtr condition;  // with none, the branch is taken where its value is not null
  NodePtr value;
};

// For each row, the value of the first branch that it takes, or else `otherwise`. The values have
// one type. Nothing fails for a row that does not reach it.
NodePtr Choose(const std::vector<Branch>& branches, const NodePtr& otherwise);

}  // namespace partitiond::expr
