#pragma once

#include <string_view>

#include "partitiond/expr/driver.h"

// Unicode's full case mappings, for no language in particular.
namespace partitiond::expr {

void WriteUpperCase(TextWriter& out, std::string_view text);
void WriteLowerCase(TextWriter& out, std::string_view text);

}  // namespace partitiond::expr
