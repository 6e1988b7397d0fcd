# The Debian package that `cpack` makes of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The partitiond project" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION
  "Tells a writer which Iceberg or Paimon partition each row belongs in.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
# Debian 13 keeps older zone names, such as US/Eastern, in a package of their own.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS tzdata-legacy)

include(CPack)
