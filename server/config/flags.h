#pragma once

#include <ostream>
#include <variant>

#include "partitiond/config/settings.h"

namespace partitiond::server {

// The program has nothing more to do: 0 after --help or --version, 2 after wrong usage.
struct Exit {
  int code = 0;
};

// Reads the command line and, for each flag that it lacks, the flag's PARTITIOND_* twin.
std::variant<Settings, Exit> ParseFlags(int argc, const char* const* argv, std::ostream& out,
                                        std::ostream& err);

}  // namespace partitiond::server
