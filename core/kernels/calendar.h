#pragma once

#include <cstdint>
#include <span>

// Whole periods since 1970-01-01 in the proleptic Gregorian calendar, for every 32-bit day.
// The output may be the input.
namespace partitiond::kernels {

void DaysToMonths(std::span<const std::int32_t> days, std::span<std::int32_t> months);
void DaysToYears(std::span<const std::int32_t> days, std::span<std::int32_t> years);

}  // namespace partitiond::kernels
