# What `cmake --install` installs, in two components: `programs` and `development`.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/partitiond)

# Installs the libraries declared in a folder or below it, as one component of find_package.
function(partitiond_install_libraries component folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    string(REGEX REPLACE "^partitiond_" "" name ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS ${target} EXPORT ${component}
      ARCHIVE COMPONENT development
      INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    # The API's headers are generated.
    if(NOT name STREQUAL "api")
      install(DIRECTORY ${folder}/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/partitiond/${name}
        COMPONENT development FILES_MATCHING PATTERN "*.h")
    endif()
  endforeach()
  get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    partitiond_install_libraries(${component} ${subfolder})
  endforeach()
endfunction()

partitiond_install_libraries(core core)
set(components core)

if(PARTITIOND_SERVICE)
  install(TARGETS partitiond partitionctl COMPONENT programs)

  partitiond_install_libraries(client proto)
  partitiond_install_libraries(client client/cpp)
  list(APPEND components client)
  # As with protobuf's own types, each .proto lies beside its header.
  install(DIRECTORY proto/partitiond ${PROJECT_BINARY_DIR}/generated/partitiond
    TYPE INCLUDE COMPONENT development FILES_MATCHING PATTERN "*.proto" PATTERN "*.h")
endif()

foreach(component IN LISTS components)
  install(EXPORT ${component} NAMESPACE partitiond:: FILE partitiond-${component}.cmake
    DESTINATION ${config_dir} COMPONENT development)
endforeach()

configure_package_config_file(cmake/partitiond-config.cmake.in package/partitiond-config.cmake
  INSTALL_DESTINATION ${config_dir} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(package/partitiond-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${config_dir} COMPONENT development)
