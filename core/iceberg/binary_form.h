#pragma once

#include "partitiond/column/column.h"

namespace partitiond::iceberg {

// Each value in the "Binary single-value serialization" of the specification's Appendix D.
Column BinaryForm(const Column& values);

}  // namespace partitiond::iceberg
