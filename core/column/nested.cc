#include "partitiond/column/nested.h"

#include <utility>
#include <vector>

namespace partitiond {

Values NullsOfType(const NestedType& type, std::size_t count) {
  if (type.shape == Shape::kLeaf) return Column::Nulls(type.leaf, count);
  const Validity none = Vector<std::uint8_t>(count, 0);
  if (type.shape == Shape::kList) {
    return Values::List(Vector<Range>(count, Range{}), NullsOfType(type.children.front(), 0), none);
  }
  std::vector<Values> fields;
  fields.reserve(type.children.size());
  for (const NestedType& field : type.children) fields.push_back(NullsOfType(field, count));
  return Values::Struct(count, std::move(fields), none);
}

}  // namespace partitiond
