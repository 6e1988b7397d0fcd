partitiond_library(net
  SOURCES address.cc listener.cc
  PUBLIC partitiond::base
  PRIVATE absl::strings)
