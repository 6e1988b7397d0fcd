file(GLOB sources CONFIGURE_DEPENDS *.cc)
partitiond_test(expr_test SOURCES ${sources} LINK partitiond::plan)
target_compile_definitions(expr_test PRIVATE PARTITIOND_ROOT="${PROJECT_SOURCE_DIR}")
