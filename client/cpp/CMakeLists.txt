partitiond_library(client
  SOURCES batch.cc channel.cc client.cc group_merger.cc packed_view.cc spec.cc wire.cc
  PUBLIC partitiond::api partitiond::base
  PRIVATE absl::cord absl::strings gRPC::grpc++ simdjson::simdjson)
