partitiond_test(server_test
  SOURCES cpu_limit_test.cc flags_test.cc handler_test.cc nested_test.cc partition_test.cc
          server_test.cc worker_pool_test.cc
  LINK partitiond::handler partitiond::service partitiond::wire gRPC::grpc++)
