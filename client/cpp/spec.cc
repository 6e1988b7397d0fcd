#include "partitiond/client/spec.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "partitiond/base/error.h"
#include "partitiond/client/row_count.h"

namespace partitiond::client {
namespace {

namespace json = simdjson::ondemand;
using Keys = std::span<const std::string_view>;

constexpr auto kTableKeys = std::to_array<std::string_view>(
    {"format-version", "schema", "schemas", "current-schema-id", "partition-spec",
     "partition-specs", "default-spec-id", "sort-orders", "default-sort-order-id"});
// All that is read of a schema, a partition spec or a sort order, at any depth.
constexpr auto kPartKeys = std::to_array<std::string_view>(
    {"type",     "schema-id",     "fields",     "id",       "name",
     "required", "write-default", "element-id", "element",  "element-required",
     "key-id",   "key",           "value-id",   "value",    "value-required",
     "spec-id",  "source-id",     "source-ids", "field-id", "transform",
     "order-id", "direction",     "null-order"});

constexpr auto kPaimonKeys = std::to_array<std::string_view>(
    {"version", "id", "fields", "partitionKeys", "primaryKeys", "options"});
constexpr auto kPaimonFieldKeys =
    std::to_array<std::string_view>({"id", "name", "type", "defaultValue"});
constexpr auto kPaimonOptions = std::to_array<std::string_view>(
    {"bucket", "bucket-key", "bucket-function.type", "data-file.path-directory",
     "dynamic-bucket.assigner-parallelism", "dynamic-bucket.initial-buckets",
     "dynamic-bucket.max-buckets", "dynamic-bucket.target-row-num", "merge-engine",
     "partition.default-name", "partition.legacy-name"});

// Drops the members that `keys` does not name, and below them those that `inner_keys` does not.
// Values are copied as text, so that numbers stay as written.
std::string Keep(json::value value, Keys keys, Keys inner_keys) {
  std::vector<std::string> kept;
  if (value.type() == json::json_type::array) {
    for (json::value element : value.get_array()) kept.push_back(Keep(element, keys, inner_keys));
    return fmt::format("[{}]", fmt::join(kept, ","));
  }
  if (value.type() != json::json_type::object) {
    return std::string(simdjson::to_json_string(value).value());
  }
  for (json::field member : value.get_object()) {
    const std::string_view key = member.unescaped_key();
    if (std::ranges::find(keys, key) == keys.end()) continue;
    const Keys below = key == "options" ? kPaimonOptions : inner_keys;
    kept.push_back(fmt::format("\"{}\":{}", key,
                               key == "write-default"
                                   ? simdjson::to_json_string(member.value()).value()
                                   : Keep(member.value(), below, inner_keys)));
  }
  return fmt::format("{{{}}}", fmt::join(kept, ","));
}

// A kind of document.
struct Kind {
  std::string_view name;
  std::string_view shape;
  Keys keys = kPartKeys;
  Keys inner_keys = kPartKeys;
  bool may_be_array = false;
  bool may_be_rest_reply = false;
};

constexpr Kind kTable{
    .name = "table metadata",
    .shape = R"(an object with "schemas" and "partition-specs", or a load-table reply)",
    .keys = kTableKeys,
    .may_be_rest_reply = true};
constexpr Kind kSchema{"schema", R"(an object with "fields", not a whole table's metadata)"};
constexpr Kind kSpec{
    .name = "partition spec",
    .shape = R"(an object with "fields" or an array of them, not a whole table's metadata)",
    .may_be_array = true};
constexpr Kind kSortOrder{"sort order", R"(an object with "order-id" and "fields")"};
constexpr Kind kPaimon{.name = "schema",
                       .shape = R"(an object with "fields", "partitionKeys" and "primaryKeys")",
                       .keys = kPaimonKeys,
                       .inner_keys = kPaimonFieldKeys};

absl::StatusOr<std::string> Strip(std::string_view text, const Kind& kind) {
  const auto refuse = [&](std::string_view why) {
    return Error(Reason::kInvalidSpec, fmt::format("the {} {}", kind.name, why));
  };
  text = WithoutByteOrderMark(text);
  if (!simdjson::validate_utf8(text)) {
    return refuse("is not UTF-8 text: unpack it if it is compressed, or save it as UTF-8");
  }
  const simdjson::padded_string padded(text);
  // Only the DOM parser checks all of a document, and only the other keeps a number's spelling.
  simdjson::dom::parser checker;
  simdjson::dom::element checked;
  if (const auto error = checker.parse(padded).get(checked)) {
    return refuse(error == simdjson::EMPTY
                      ? "is empty"
                      : fmt::format("is not valid JSON: {}", simdjson::error_message(error)));
  }
  if (checked.is_object() || (checked.is_array() && kind.may_be_array)) {
    json::parser parser;
    json::document document = parser.iterate(padded);
    const bool is_rest_reply = kind.may_be_rest_reply && checked["metadata"].is_object();
    std::string kept = Keep(
        is_rest_reply ? document.at_pointer("/metadata").value() : document.get_value().value(),
        kind.keys, kind.inner_keys);
    if (kept != "{}") return kept;
  }
  return refuse(fmt::format("must be JSON: {}", kind.shape));
}

v1::Spec InOrder(v1::Spec spec, v1::OrderKind kind, const std::vector<Axis>& axes) {
  v1::RowOrder& order = *spec.mutable_order();
  order.Clear();
  order.set_kind(kind);
  for (const Axis& axis : axes) {
    v1::ClusterColumn& column = *order.add_columns();
    column.set_name(axis.column);
    if (axis.range) {
      column.set_min(axis.range->first);
      column.set_max(axis.range->second);
    }
  }
  return spec;
}

}  // namespace

absl::StatusOr<v1::Spec> IcebergTableSpec(std::string_view json, std::optional<int> spec_id) {
  v1::Spec spec;
  v1::IcebergTable& table = *spec.mutable_iceberg_table();
  PARTITIOND_ASSIGN_OR_RETURN(*table.mutable_json(), Strip(json, kTable));
  if (spec_id) table.set_spec_id(*spec_id);
  return spec;
}

absl::StatusOr<v1::Spec> IcebergPartsSpec(std::string_view schema_json, std::string_view spec_json,
                                          std::optional<std::string_view> sort_order_json) {
  v1::Spec spec;
  v1::IcebergParts& parts = *spec.mutable_iceberg_parts();
  PARTITIOND_ASSIGN_OR_RETURN(*parts.mutable_schema_json(), Strip(schema_json, kSchema));
  PARTITIOND_ASSIGN_OR_RETURN(*parts.mutable_spec_json(), Strip(spec_json, kSpec));
  if (sort_order_json) {
    PARTITIOND_ASSIGN_OR_RETURN(*parts.mutable_sort_order_json(),
                                Strip(*sort_order_json, kSortOrder));
  }
  return spec;
}

absl::StatusOr<v1::Spec> PaimonSchemaSpec(std::string_view json) {
  v1::Spec spec;
  PARTITIOND_ASSIGN_OR_RETURN(*spec.mutable_paimon_schema()->mutable_json(), Strip(json, kPaimon));
  return spec;
}

v1::Spec ShortFormSpec(std::string columns, std::string partition_by, std::string sort_by) {
  v1::Spec spec;
  spec.mutable_short_form()->set_columns(std::move(columns));
  spec.mutable_short_form()->set_partition_by(std::move(partition_by));
  spec.mutable_short_form()->set_sort_by(std::move(sort_by));
  return spec;
}

absl::StatusOr<std::string> InputSchemaJson(std::string_view schema_json) {
  return Strip(schema_json, kSchema);
}

v1::Spec InTableOrder(v1::Spec spec) { return InOrder(std::move(spec), v1::ORDER_KIND_TABLE, {}); }

v1::Spec InZOrder(v1::Spec spec, const std::vector<Axis>& axes) {
  return InOrder(std::move(spec), v1::ORDER_KIND_Z_ORDER, axes);
}

v1::Spec InHilbertOrder(v1::Spec spec, const std::vector<Axis>& axes) {
  return InOrder(std::move(spec), v1::ORDER_KIND_HILBERT, axes);
}

}  // namespace partitiond::client
