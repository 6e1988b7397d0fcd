#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <unordered_map>

#include "entries.h"
#include "output_file.h"
#include "partitiond/client/client.h"

namespace partitiond::cli {

// A table's whole hash index: what was loaded, with a checkpoint's files in place of the old ones.
class SavedIndex {
 public:
  SavedIndex(client::Client client, const v1::Spec& spec, const std::string& zone, OutputFile file);

  absl::Status Add(const Entry& entry);
  absl::Status Save(client::Checkpoint checkpoint);

 private:
  // One spelling for all the ways to write a partition, which only the server can tell.
  absl::StatusOr<std::string> Canonical(const std::string& partition);

  client::Client client_;
  v1::Spec partitions_only_;
  v1::PartitionOptions options_;
  OutputFile file_;
  std::unordered_map<std::string, std::string> canonical_;
  decltype(client::Checkpoint::files) files_;
};

}  // namespace partitiond::cli
