#pragma once

#include <cstddef>
#include <span>

#include "partitiond/expr/node.h"
#include "partitiond/kernels/elementwise.h"

namespace partitiond::expr {

inline constexpr Cause kResultOverflows = "the result overflows its type";
inline constexpr Cause kZeroDivisor = "the divisor is zero";

// The operands of an operator, evaluated. One of them may be a constant's single row.
struct OperandPair {
  OperandPair(Frame& frame, const Node& left_node, const Node& right_node);

  // Calls `visit(row, left, right)` for every row, null or not, in a loop that can be vectorized.
  template <class T, class Visit>
  void ForEach(Visit visit) const {
    kernels::ForEachPair(ValuesOf<T>(left), ValuesOf<T>(right), rows, visit);
  }

  std::size_t rows;
  Column left;
  Column right;
  Validity validity;  // where neither is null
};

// The same values with no element left over or shared, once the frame has paid for reading them.
Values PaidInFull(Frame& frame, const Values& values);

// Integers that are stored as an INT, as `type`. A row fails if that is too narrow for its value.
NodePtr NarrowedTo(const DataType& type, const NodePtr& integers);

}  // namespace partitiond::expr
