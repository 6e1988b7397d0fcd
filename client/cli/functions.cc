#include <fmt/format.h>

#include <string>
#include <vector>

#include "commands.h"
#include "console.h"
#include "partitiond/base/error.h"

namespace partitiond::cli {

absl::Status RunFunctions(const client::Client& client, const Flags& flags) {
  PARTITIOND_ASSIGN_OR_RETURN(const auto functions, client.ListFunctions());
  std::vector<std::vector<std::string>> table = {{"FAMILY", "SIGNATURE"}};
  for (const v1::FunctionInfo& function : functions) {
    const auto& names = function.names();
    if (flags.json) {
      PrintLine(fmt::format(R"({{"names":[{}],"signature":{},"family":{}}})",
                            JsonItems(names, JsonString), JsonString(function.signature()),
                            JsonString(function.family())));
      continue;
    }
    const std::string aliases =
        names.size() > 1 ? fmt::format("; also {}", fmt::join(names.begin() + 1, names.end(), ", "))
                         : "";
    table.push_back({function.family(), function.signature() + aliases});
  }
  if (!flags.json) PrintAligned(table);
  return absl::OkStatus();
}

}  // namespace partitiond::cli
