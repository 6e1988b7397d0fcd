#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "partitiond/plan/plan.h"

namespace partitiond {

// Compiles a short form, whose partition fields may be expressions: day(TO_DATE($seen)). Each such
// expression, and each derived column that the form does not list, becomes a column of the table.
absl::StatusOr<std::shared_ptr<const Plan>> CompileShortForm(const ShortForm& form,
                                                             const RowOrder& order,
                                                             Derivation derivation,
                                                             const Limits& limits);

}  // namespace partitiond
