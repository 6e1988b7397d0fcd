#include "partitiond/iceberg/predicate.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace partitiond::iceberg {

Predicate Predicate::Join(Op op, Predicate left, Predicate right) {
  const Op neutral = op == Op::kAnd ? Op::kTrue : Op::kFalse;
  if (left.is_constant()) return left.op == neutral ? std::move(right) : std::move(left);
  if (right.is_constant()) return right.op == neutral ? std::move(left) : std::move(right);
  Predicate joined{.op = op};
  if (left.op == op) {
    joined = std::move(left);
  } else {
    joined.operands.push_back(std::move(left));
  }
  if (right.op == op) {
    std::ranges::move(right.operands, std::back_inserter(joined.operands));
  } else {
    joined.operands.push_back(std::move(right));
  }
  return joined;
}

}  // namespace partitiond::iceberg
