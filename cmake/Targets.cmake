# Turns on the project's warnings for one target.
function(partitiond_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${PARTITIOND_WERROR})
endfunction()

# Makes the current folder the library partitiond::NAME, with headers "partitiond/NAME/...".
# Only targets that link the library can see those headers, which keeps dependencies one-way.
#
# Compile no part of a program without optimization: its copies of std::string's members would take
# the place of the optimized ones, even within libprotobuf and gRPC.
function(partitiond_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  set(target partitiond_${name})
  set(include_root ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${include_root}/partitiond)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/partitiond/${name} SYMBOLIC)

  add_library(${target} STATIC ${arg_SOURCES})
  add_library(partitiond::${name} ALIAS ${target})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${include_root}>)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_link_libraries(${target} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  partitiond_warnings(${target})
endfunction()
