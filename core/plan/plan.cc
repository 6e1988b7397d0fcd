#include "partitiond/plan/plan.h"

#include "partitiond/base/error.h"
#include "partitiond/plan/definition.h"

namespace partitiond {

absl::StatusOr<std::shared_ptr<const Plan>> Plan::Compile(const Spec& spec, const Limits& limits) {
  return CatchStop([&]() -> absl::StatusOr<std::shared_ptr<const Plan>> {
    PARTITIOND_ASSIGN_OR_RETURN(const Definition definition, Definition::Of(spec, limits));
    return definition.Compile(limits);
  });
}

}  // namespace partitiond
