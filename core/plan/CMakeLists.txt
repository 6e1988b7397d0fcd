partitiond_library(plan
  SOURCES definition.cc iceberg_order.cc iceberg_plan.cc iceberg_project.cc plan.cc plan_cache.cc
    stages.cc
  PUBLIC partitiond::column partitiond::layout
  PRIVATE partitiond::iceberg)
