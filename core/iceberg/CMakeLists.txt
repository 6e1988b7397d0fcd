partitiond_library(iceberg
  SOURCES binary_form.cc bucket.cc partition_spec.cc path.cc periods.cc schema.cc short_form.cc
    table_metadata.cc transform.cc truncate.cc words.cc
  PUBLIC partitiond::column
  PRIVATE absl::strings)
