#pragma once

#include "partitiond/column/column.h"

// Whole periods since 1970-01-01T00:00:00 UTC, rounded down, of dates or timestamps.
namespace partitiond::iceberg {

Column Years(const Column& source);
Column Months(const Column& source);
Column Days(const Column& source);

// Of timestamps only.
Column Hours(const Column& source, const RejectRow& reject);

}  // namespace partitiond::iceberg
