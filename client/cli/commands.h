#pragma once

#include <absl/status/status.h>

#include "flags.h"
#include "partitiond/client/client.h"

namespace partitiond::cli {

absl::Status RunHealth(const client::Client& client, const Flags& flags);
absl::Status RunDescribe(const client::Client& client, const v1::Spec& spec, const Flags& flags);
absl::Status RunPartition(const client::Client& client, const v1::Spec& spec, const Flags& flags);
absl::Status RunProject(const client::Client& client, const v1::Spec& spec, const Flags& flags);
absl::Status RunAssign(const client::Client& client, const v1::Spec& spec, const Flags& flags);
absl::Status RunEval(const client::Client& client, const Flags& flags);
absl::Status RunFunctions(const client::Client& client, const Flags& flags);

// Whether the table's rows go to `assign` rather than to `partition`.
inline bool HasIndex(const v1::Description& description) {
  return description.bucket_mode() == "HASH_DYNAMIC" || description.bucket_mode() == "KEY_DYNAMIC";
}

}  // namespace partitiond::cli
