find_library(UNISTRING_LIBRARY unistring REQUIRED)

partitiond_library(column
  SOURCES arrow_export.cc arrow_import.cc arrow_values.cc bad_rows.cc builder.cc column.cc
    convert.cc format.cc input.cc json_document.cc json_marks.cc json_scanner.cc json_values.cc names.cc
    nested.cc order.cc packed_bytes.cc parse.cc read.cc read_columns.cc read_json.cc type.cc values.cc zone.cc
  PUBLIC partitiond::base partitiond::kernels absl::time
  PRIVATE absl::strings simdjson::simdjson ${UNISTRING_LIBRARY})
