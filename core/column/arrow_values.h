#pragma once

#include <absl/status/statusor.h>

#include <span>

#include "partitiond/base/limits.h"
#include "partitiond/column/arrow_import.h"
#include "partitiond/column/input.h"

// Reads Arrow arrays in the table's types.
namespace partitiond {

// The array that stands for `step`, or null if there is none.
absl::StatusOr<const ArrowView*> FindArray(std::span<const ArrowView> arrays, const PathStep& step,
                                           const Limits& limits);

// A primitive array, ready to be converted to `type`.
absl::StatusOr<Column> ImportLeaf(const ArrowRows& rows, const Type& type, const Limits& limits);

// Lists or structs. A row that holds a bad value is rejected; the caller judges a null row.
absl::StatusOr<Conformed> ReadNestedArrow(const ArrowRows& rows, const NestedType& type,
                                          const ReadContext& context, const RejectRow& reject);

}  // namespace partitiond
