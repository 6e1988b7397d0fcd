#pragma once

#include <cstddef>

namespace partitiond::server {

std::size_t ResidentBytes();
double CpuSeconds();

}  // namespace partitiond::server
