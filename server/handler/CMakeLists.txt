partitiond_library(handler
  SOURCES assign.cc exchange.cc handler.cc methods.cc parse_cost.cc
  PUBLIC partitiond::config partitiond::plan protobuf::libprotobuf
  PRIVATE partitiond::wire)
