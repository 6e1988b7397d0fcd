partitiond_library(layout
  SOURCES codes.cc groups.cc
  PUBLIC partitiond::column absl::hash)
