partitiond_test(kernels_test
  SOURCES calendar_test.cc divide_test.cc elementwise_test.cc hash_test.cc hilbert_test.cc
    scalar_test.cc scan_test.cc target_test.cc
    text_test.cc
  LINK partitiond::kernels absl::strings absl::time)
