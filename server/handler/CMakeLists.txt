partitiond_library(handler
  SOURCES exchange.cc handler.cc methods.cc
  PUBLIC partitiond::config partitiond::plan protobuf::libprotobuf
  PRIVATE partitiond::wire)
