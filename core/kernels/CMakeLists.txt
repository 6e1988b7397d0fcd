partitiond_library(kernels
  SOURCES calendar.cc divide.cc elementwise.cc hash.cc hilbert.cc scan.cc sort.cc target.cc
    text.cc utf8.cc
  PUBLIC partitiond::base
  PRIVATE absl::strings hwy::hwy hwy::hwy_contrib simdjson::simdjson)

# The kernels need vectors of a fixed size, which rules out SVE. They gain nothing from SSSE3 or
# from the refinements of AVX3, which are the bits below it.
target_compile_definitions(partitiond_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_SSSE3|(HWY_AVX3-1))")
