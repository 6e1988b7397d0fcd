partitiond_library(layout
  SOURCES cluster.cc codes.cc groups.cc sort.cc sort_keys.cc
  PUBLIC partitiond::column absl::hash)
