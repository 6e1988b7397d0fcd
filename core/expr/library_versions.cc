#include "partitiond/expr/library_versions.h"

#include <fmt/format.h>
#include <idn2.h>
#include <unistring/version.h>

#include <fstream>
#include <string_view>

namespace partitiond::expr {

LibraryVersions GetLibraryVersions() {
  constexpr std::string_view kZonePrefix = "# version ";
  std::string zone_line;
  std::getline(std::ifstream("/usr/share/zoneinfo/tzdata.zi"), zone_line);
  const int unistring = _libunistring_version;
  return {.libunistring =
              fmt::format("{}.{}.{}", unistring >> 16, (unistring >> 8) & 0xff, unistring & 0xff),
          .libidn2 = idn2_check_version(nullptr),
          .tzdata = zone_line.starts_with(kZonePrefix) ? zone_line.substr(kZonePrefix.size()) : ""};
}

}  // namespace partitiond::expr
