#pragma once

#include <cstddef>

#include "partitiond/column/values.h"
#include "partitiond/v1/batch.pb.h"
#include "partitiond/v1/result.pb.h"

namespace partitiond::wire {

void WriteArrow(const Values& values, v1::ArrowData& out);

// Ints widen to longs. Decimals and UUIDs become strings, as does a column of the null type.
void WriteList(const Values& values, v1::ValueList& out);

// Sets `value` and `json`.
void WriteValue(const Column& column, std::size_t row, v1::PartitionValue& out);

}  // namespace partitiond::wire
