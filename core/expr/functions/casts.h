#pragma once

#include "partitiond/expr/call.h"

namespace partitiond::expr {

// Of DECIMAL with no digits given.
inline constexpr int kDefaultPrecision = 31;
inline constexpr int kDefaultScale = 16;

// Null of that type. The operands are still evaluated, since they may fail a row.
NodePtr NullAfter(const std::vector<NodePtr>& operands, const DataType& type);

// `node` as `type`, by the rules of the function of the type's name.
Bound Cast(Call& call, const NodePtr& node, const DataType& type);

// `T(x, ...)` for a type that is written with sizes, members or brackets.
Bound CastCall(Call& call, const DataType& type);

// `CAST(x AS T)`.
Bound CastAs(Call& call, const DataType& type);

}  // namespace partitiond::expr
