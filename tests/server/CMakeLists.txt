partitiond_test(server_test
  SOURCES flags_test.cc handler_test.cc partition_test.cc server_test.cc worker_pool_test.cc
  LINK partitiond::handler partitiond::service partitiond::wire gRPC::grpc++)
