#pragma once

#include <absl/status/status.h>

#include "flags.h"
#include "partitiond/client/client.h"

namespace partitiond::cli {

absl::Status RunHealth(const client::Client& client, const Flags& flags);
absl::Status RunDescribe(const client::Client& client, const v1::Spec& spec, const Flags& flags);
absl::Status RunPartition(const client::Client& client, const v1::Spec& spec, const Flags& flags);
absl::Status RunProject(const client::Client& client, const v1::Spec& spec, const Flags& flags);

}  // namespace partitiond::cli
