#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "partitiond/column/column.h"

namespace partitiond {

// A column in Arrow's layout, with the meanings that ArrowView gives.
struct ArrowExport {
  std::string format;
  std::string extension;
  std::vector<std::string> buffers;
};

// The summed size of the buffers that ExportArrow would make. It can be far above the memory that
// the column holds, so check it first. It must be under 2 GiB.
std::size_t ExportedSize(const Column& column);

// What lies under a null is written as zeros.
ArrowExport ExportArrow(const Column& column);

}  // namespace partitiond
