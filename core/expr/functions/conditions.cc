#include <algorithm>
#include <numeric>

#include "partitiond/expr/functions/choice.h"
#include "partitiond/expr/functions/families.h"
#include "partitiond/expr/functions/width_bucket.h"

namespace partitiond::expr {
namespace {

// Conditions and values in turn, and perhaps a last value.
Bound BindCase(Call& call) {
  std::vector<Branch> branches(call.size() / 2);
  std::vector<std::size_t> positions;
  for (Branch& branch : branches) {
    PARTITIOND_ASSIGN_OR_RETURN(branch.condition, call.Arg(2 * positions.size(), Tag::kBoolean));
    positions.push_back((2 * positions.size()) + 1);
  }
  const bool has_else = call.size() % 2 == 1;
  if (has_else) positions.push_back(call.size() - 1);
  PARTITIOND_ASSIGN_OR_RETURN(const std::vector<NodePtr> values, call.CommonArgs(positions));
  for (std::size_t at = 0; at < branches.size(); ++at) branches[at].value = values[at];
  return Choose(branches, has_else ? values.back() : NullConstant(values.back()->type));
}

Bound BindCoalesce(Call& call) {
  std::vector<std::size_t> positions(call.size());
  std::iota(positions.begin(), positions.end(), 0);
  PARTITIOND_ASSIGN_OR_RETURN(const std::vector<NodePtr> values, call.CommonArgs(positions));
  std::vector<Branch> branches(values.size() - 1);
  for (std::size_t at = 0; at < branches.size(); ++at) branches[at].value = values[at];
  return Choose(branches, values.back());
}

Bound BindNullIf(Call& call) {
  PARTITIOND_ASSIGN_OR_RETURN(const NodePtr given, call.Arg(0));
  PARTITIOND_ASSIGN_OR_RETURN(const NodePtr unwanted, call.Arg(1));
  return call.Share({given}, [&](std::span<const NodePtr> shared) -> Bound {
    const NodePtr& value = shared.front();
    PARTITIOND_ASSIGN_OR_RETURN(const NodePtr differs, call.Apply("<>", {value, unwanted}));
    return MakeNode(value->type, {value, differs}, [=](Frame& frame) {
      const Values values = value->Evaluate(frame);
      const Column answers = differs->Evaluate(frame).column();
      const std::span<const std::uint8_t> truths = answers.values<std::uint8_t>();
      Vector<std::uint8_t> kept(truths.begin(), truths.end());
      std::ranges::transform(
          kept, answers.validity(), kept.begin(),
          [](std::uint8_t truth, std::uint8_t valid) { return valid != 0 ? truth : 1; });
      return values.WithValidity(Intersect(values.validity(), std::move(kept)));
    });
  });
}

}  // namespace

std::vector<Function> ConditionFunctions() {
  return {{{"IF", "IFF"}, "IF(c BOOLEAN, a T, b T) -> T", 3, BindCase},
          {{"CASE"},
           "CASE WHEN c BOOLEAN THEN r T ... [ELSE r T] END -> T",
           {2, Arity::kAny},
           BindCase},
          {{"COALESCE"}, "COALESCE(a T, b T, ...) -> T", {2, Arity::kAny}, BindCoalesce},
          {{"NULL_IF"}, "NULL_IF(a T, b T) -> T", 2, BindNullIf},
          {{"WIDTH_BUCKET"},
           "WIDTH_BUCKET(x NUMBER, lo NUMBER, hi NUMBER, n BIGINT) -> INT",
           4,
           BindWidthBucket}};
}

}  // namespace partitiond::expr
