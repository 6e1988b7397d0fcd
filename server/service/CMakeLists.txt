partitiond_library(service
  SOURCES server.cc service.cc worker_pool.cc
  PUBLIC partitiond::config
  PRIVATE partitiond::telemetry partitiond::wire gRPC::grpc++ gRPC::grpc++_reflection)
