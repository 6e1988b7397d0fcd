partitiond_test(kernels_test
  SOURCES calendar_test.cc divide_test.cc hash_test.cc scalar_test.cc scan_test.cc target_test.cc
    text_test.cc
  LINK partitiond::kernels absl::strings absl::time)
# Most of each file's compile time goes to GoogleTest's headers.
set_target_properties(kernels_test PROPERTIES UNITY_BUILD ON)
