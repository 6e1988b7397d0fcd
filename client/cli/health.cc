#include <fmt/core.h>

#include "commands.h"
#include "console.h"
#include "partitiond/base/error.h"

namespace partitiond::cli {

absl::Status RunHealth(const client::Client& client, const Flags& flags) {
  PARTITIOND_ASSIGN_OR_RETURN(const bool serving, client.Health());
  const char* status = serving ? "SERVING" : "NOT_SERVING";
  PrintLine(flags.json ? fmt::format(R"({{"status":"{}"}})", status) : status);
  return serving ? absl::OkStatus() : absl::UnavailableError("it is not serving");
}

}  // namespace partitiond::cli
