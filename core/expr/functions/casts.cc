#include "partitiond/expr/functions/casts.h"

#include "partitiond/expr/functions/families.h"

namespace partitiond::expr {

Bound Cast(Call& call, const NodePtr& node, const DataType& type) {
  if (node->type == type) return node;
  if (node->type == Tag::kInt && type == Tag::kBigInt)
    return Map(type, {node}, [](std::int32_t value) -> std::int64_t { return value; });
  return call.Refuse("there is no such cast");
}

Bound CastCall(Call& call, const DataType& type) { return call.Arg(0, type); }
Bound CastAs(Call& call, const DataType& type) { return call.Arg(0, type); }

std::vector<Function> CastFunctions() { return {}; }

}  // namespace partitiond::expr
