file(GLOB sources CONFIGURE_DEPENDS *.cc)
partitiond_test(expr_test SOURCES ${sources} LINK partitiond::plan protobuf::libprotobuf)
target_compile_definitions(expr_test PRIVATE PARTITIOND_ROOT="${PROJECT_SOURCE_DIR}")

file(GLOB protos CONFIGURE_DEPENDS protos/*.proto)
set(descriptors ${CMAKE_CURRENT_BINARY_DIR}/protos.binpb)
add_custom_command(OUTPUT ${descriptors} DEPENDS ${protos}
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR}/protos -o ${descriptors} ${protos})
target_sources(expr_test PRIVATE ${descriptors})
target_compile_definitions(expr_test PRIVATE PARTITIOND_TEST_DESCRIPTORS="${descriptors}")
