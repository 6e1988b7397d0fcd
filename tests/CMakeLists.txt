find_package(GTest CONFIG REQUIRED)

# Adds a GoogleTest program. Tests are built without optimization, which compiles much faster.
function(partitiond_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINK} GTest::gmock GTest::gtest_main)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE
    PARTITIOND_VECTORS="${PROJECT_SOURCE_DIR}/tests/vectors")
  partitiond_warnings(${name})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_subdirectory(kernels)
add_subdirectory(core)
if(PARTITIOND_SERVICE)
  add_subdirectory(server)
  add_subdirectory(client)
  add_subdirectory(bench)
  add_subdirectory(fuzz)
  add_subdirectory(concurrency)
endif()
