#pragma once

#include <absl/status/status.h>

#include <span>
#include <string>
#include <vector>

#include "partitiond/v1/result.pb.h"
#include "partitiond/v1/spec.pb.h"

namespace partitiond::cli {

// The derived columns of consecutive results, as JSON. Results must not be packed.
class DerivedValues {
 public:
  explicit DerivedValues(const v1::Description& description);

  absl::Status Add(const v1::PartitionResult& result);
  void Clear() { rows_.clear(); }
  // For each row to write, an object with a member for each dotted name. Empty if none is derived.
  std::span<const std::string> rows() const { return rows_; }

 private:
  std::vector<std::string> names_;
  std::vector<std::string> rows_;
};

}  // namespace partitiond::cli
