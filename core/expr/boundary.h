#pragma once

#include <optional>
#include <string>

#include "partitiond/expr/data_type.h"

// Between the types of tables and batches, and those of expressions.
namespace partitiond::expr {

DataType TypeOf(const NestedType& type);

// `values` have been conformed to a table's type. They come back as TypeOf that.
Values Import(const Values& values);

// Values as a table or a reply holds them, with lists compact at every level. Times and timestamps
// round down to `unit`. With none, they are in microseconds unless some value has finer digits.
Values Export(const Values& values, const DataType& type, std::optional<TimeUnit> unit,
              const RejectRow& reject);

// In ISO 8601, with no offset.
void AppendInstant(Timestamp value, std::string& out);

// Each value in Iceberg's JSON single-value form. A tuple is an array, and a struct an object.
Column ExportJson(const Values& values, const DataType& type);

// The type that Export gives in microseconds.
NestedType ExportedType(const DataType& type);

}  // namespace partitiond::expr
