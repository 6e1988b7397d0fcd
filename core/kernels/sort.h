#pragma once

#include <cstdint>
#include <span>

namespace partitiond::kernels {

// Ascending.
void Sort(std::span<std::uint64_t> values);

}  // namespace partitiond::kernels
