#pragma once

#include <string>

namespace partitiond::expr {

// The versions of the data that some results depend on. Two hosts that differ in one may place a
// row differently.
struct LibraryVersions {
  std::string libunistring;  // case mapping
  std::string libidn2;       // international host names
  std::string tzdata;        // zone names; empty if the system does not say
};

LibraryVersions GetLibraryVersions();

}  // namespace partitiond::expr
