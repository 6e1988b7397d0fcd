partitiond_library(plan
  SOURCES definition.cc iceberg_order.cc iceberg_plan.cc iceberg_project.cc paimon_assigner.cc
    paimon_hash_assigner.cc paimon_key_assigner.cc paimon_keys.cc paimon_layout.cc paimon_plan.cc
    paimon_project.cc plan.cc plan_cache.cc stages.cc
  PUBLIC partitiond::column partitiond::layout
  PRIVATE partitiond::iceberg partitiond::paimon)
