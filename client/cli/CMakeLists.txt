find_package(CLI11 CONFIG REQUIRED)

add_executable(partitionctl
  console.cc describe.cc flags.cc health.cc input.cc main.cc partition.cc print_groups.cc
  project.cc watchdog.cc)
target_link_libraries(partitionctl PRIVATE partitiond::client CLI11::CLI11 simdjson::simdjson)
# Optimizing the flag parser would take most of the build's time and gain nothing.
set_source_files_properties(flags.cc PROPERTIES
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS PARTITIOND_VERSION="${PROJECT_VERSION}")
partitiond_warnings(partitionctl)
