#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>

#include "partitiond/iceberg/definition.h"
#include "partitiond/plan/plan.h"

namespace partitiond {

// A spec reduced to the text that decides its plan. Its key holds none of a table's secrets.
class Definition {
 public:
  // The spec must outlive the definition.
  static absl::StatusOr<Definition> Of(const Spec& spec, const Limits& limits);

  // Equal only for definitions that compile to the same plan.
  const std::string& key() const { return key_; }

  absl::StatusOr<std::shared_ptr<const Plan>> Compile(const Limits& limits) const;

 private:
  explicit Definition(const Spec& spec) : spec_(&spec) {}

  const Spec* spec_;
  iceberg::Definition iceberg_;
  std::string paimon_json_;
  std::string key_;
};

}  // namespace partitiond
