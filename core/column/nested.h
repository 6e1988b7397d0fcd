#pragma once

#include <cstddef>

#include "partitiond/column/cause.h"
#include "partitiond/column/values.h"

// What the readers of lists and structs share.
namespace partitiond {

inline constexpr Cause kListTooLong =
    "a list or a map has more elements than the limit max-array-size allows";
inline constexpr Cause kNullInRequiredPart =
    "an element, a key or a member of the value is null or missing, but is required";

// Whether it counts as null whatever the batch holds, as a variant does.
inline bool IsUnread(const NestedType& type) {
  return type.shape == Shape::kLeaf && type.leaf.kind == Kind::kNull;
}

Values NullsOfType(const NestedType& type, std::size_t count);

}  // namespace partitiond
