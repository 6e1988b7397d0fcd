// Usage: user ADDRESS COLUMNS PARTITION_BY JSON_LINES
// Prints each group's path, as the server gives it.

#include <fmt/core.h>

#include <string>

#include "partitiond/base/error.h"
#include "partitiond/client/client.h"
#include "partitiond/client/spec.h"

namespace {

namespace client = partitiond::client;

absl::Status PrintPaths(const std::string& address, const partitiond::v1::Spec& spec,
                        const client::JsonLines& rows) {
  PARTITIOND_ASSIGN_OR_RETURN(const auto connection, client::Client::Connect(address));
  PARTITIOND_ASSIGN_OR_RETURN(const auto result, connection.Partition(spec, rows));
  for (const auto& group : result.groups()) fmt::print("{}\n", group.path());
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const absl::Status status =
      PrintPaths(argv[1], client::ShortFormSpec(argv[2], argv[3]), {argv[4]});
  if (!status.ok()) fmt::print(stderr, "{}\n", status.ToString());
  return status.ok() ? 0 : 1;
}
