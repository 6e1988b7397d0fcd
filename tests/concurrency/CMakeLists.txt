partitiond_test(concurrency_test
  SOURCES concurrency_test.cc
  LINK partitiond::service partitiond::telemetry partitiond::api)
