#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>

#include "partitiond/plan/plan.h"

namespace partitiond {

// A spec reduced to the text that decides its plan. It holds none of a table's secrets.
class Definition {
 public:
  static absl::StatusOr<Definition> Of(const Spec& spec, const Limits& limits);

  // Equal only for definitions that compile to the same plan.
  const std::string& key() const { return key_; }

  absl::StatusOr<std::shared_ptr<const Plan>> Compile(const Limits& limits) const;

 private:
  enum class Form : char { kIcebergJson = 'i', kShortForm = 's', kPaimon = 'p' };

  Definition(Form form, std::initializer_list<std::string_view> parts, const RowOrder& order);
  void Append(std::string_view part);
  std::string_view Part(std::size_t index) const;

  Form form_;
  RowOrder order_;
  std::string key_;  // the form, then each part and each piece of the order after its length
};

}  // namespace partitiond
