find_package(CLI11 CONFIG REQUIRED GLOBAL)
find_package(prometheus-cpp CONFIG REQUIRED GLOBAL)
find_package(spdlog CONFIG REQUIRED GLOBAL)

add_subdirectory(config)
add_subdirectory(wire)
add_subdirectory(handler)
add_subdirectory(telemetry)
add_subdirectory(service)

# Reflection can describe only what is linked in, and gRPC brings no descriptors for its health
# service or for rich errors.
set(descriptors health.pb.cc rpc_details.pb.cc)
add_custom_command(OUTPUT ${descriptors}
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out .
          health.proto rpc_details.proto
  DEPENDS health.proto rpc_details.proto
  VERBATIM)
add_library(partitiond_descriptors OBJECT ${descriptors})
target_include_directories(partitiond_descriptors PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(partitiond_descriptors PRIVATE -O0)
target_link_libraries(partitiond_descriptors PUBLIC protobuf::libprotobuf)

add_executable(partitiond main.cc)
target_link_libraries(partitiond PRIVATE
  partitiond::service partitiond::telemetry partitiond_descriptors absl::synchronization)
partitiond_warnings(partitiond)
