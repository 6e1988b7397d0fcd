#pragma once

#include <memory>

#include "partitiond/plan/deriver.h"

namespace partitiond {

// The plan of a spec that has expressions and no table.
std::shared_ptr<const Plan> MakeExpressionPlan(Deriver deriver, const Limits& limits);

}  // namespace partitiond
