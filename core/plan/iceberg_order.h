#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string_view>
#include <vector>

#include "partitiond/iceberg/sort_order.h"
#include "partitiond/layout/sort.h"
#include "partitiond/plan/description.h"
#include "partitiond/plan/spec.h"

namespace partitiond {

// A RowOrder bound to an Iceberg table's schema, which must outlive it.
class IcebergOrder {
 public:
  static absl::StatusOr<IcebergOrder> Bind(const RowOrder& wanted, std::string_view sort_order_json,
                                           const iceberg::Schema& schema, const Limits& limits);

  // What it reads of each row.
  const std::vector<iceberg::SortField>& fields() const { return order_.fields; }

  void Describe(Description& description) const;

  // What to sort a batch by, given how to compute a term over it.
  std::vector<SortColumn> Columns(
      const std::function<Column(const iceberg::Term&)>& evaluate) const;

 private:
  absl::Status AddAxis(const RowOrder::Axis& axis, const iceberg::Schema& schema);

  RowOrder::Kind kind_ = RowOrder::Kind::kAsGiven;
  iceberg::SortOrder order_;  // for a curve, a field for each axis
  std::vector<Column> axis_ends_;
};

}  // namespace partitiond
