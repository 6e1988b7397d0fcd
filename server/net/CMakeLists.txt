partitiond_library(net
  SOURCES address.cc connections.cc listener.cc
  PUBLIC partitiond::base
  PRIVATE absl::strings)
