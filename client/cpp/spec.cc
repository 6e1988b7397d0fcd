#include "partitiond/client/spec.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include "partitiond/base/error.h"

namespace partitiond::client {
namespace {

namespace json = simdjson::ondemand;
using Keys = std::span<const std::string_view>;

constexpr auto kTableKeys = std::to_array<std::string_view>(
    {"format-version", "schema", "schemas", "current-schema-id", "partition-spec",
     "partition-specs", "default-spec-id", "sort-orders", "default-sort-order-id"});
constexpr auto kSchemaKeys =
    std::to_array<std::string_view>({"type", "schema-id", "identifier-field-ids", "fields"});
constexpr auto kSpecKeys = std::to_array<std::string_view>({"spec-id", "fields"});
constexpr auto kSpecFieldKeys =
    std::to_array<std::string_view>({"source-id", "source-ids", "field-id", "name", "transform"});
constexpr auto kSortOrderKeys = std::to_array<std::string_view>({"order-id", "fields"});

// The members that `keys` names, or nothing if there are none. Values are copied as text, so that
// numbers stay as written. Where `wrapper` names an object among the members, that one is used.
std::optional<std::string> KeepMembers(json::object object, Keys keys,
                                       std::optional<std::string_view> wrapper = std::nullopt) {
  std::vector<std::string> members;
  std::optional<std::string> wrapped;
  for (json::field member : object) {
    const std::string_view key = member.unescaped_key();
    json::value value = member.value();
    if (std::ranges::find(keys, key) != keys.end()) {
      members.push_back(fmt::format("\"{}\":{}", key, simdjson::to_json_string(value).value()));
    } else if (key == wrapper && value.type() == json::json_type::object) {
      wrapped = KeepMembers(value.get_object(), keys);
    }
  }
  if (wrapped || members.empty()) return wrapped;
  return fmt::format("{{{}}}", fmt::join(members, ","));
}

std::optional<std::string> StripTable(json::document& document) {
  return KeepMembers(document.get_object(), kTableKeys, "metadata");
}

std::optional<std::string> StripSchema(json::document& document) {
  return KeepMembers(document.get_object(), kSchemaKeys);
}

std::optional<std::string> StripSpec(json::document& document) {
  if (document.type() != json::json_type::array) {
    return KeepMembers(document.get_object(), kSpecKeys);
  }
  std::vector<std::string> fields;
  for (json::object field : document.get_array()) {
    fields.push_back(KeepMembers(field, kSpecFieldKeys).value_or("{}"));
  }
  return fmt::format("[{}]", fmt::join(fields, ","));
}

std::optional<std::string> StripSortOrder(json::document& document) {
  return KeepMembers(document.get_object(), kSortOrderKeys);
}

// A kind of document, and how to cut it down.
struct Kind {
  std::string_view name;
  std::string_view shape;
  std::optional<std::string> (*strip)(json::document&);
};

constexpr Kind kTable{"table metadata",
                      R"(an object with "schemas" and "partition-specs", or a load-table reply)",
                      StripTable};
constexpr Kind kSchema{"schema", R"(an object with "fields", not a whole table's metadata)",
                       StripSchema};
constexpr Kind kSpec{"partition spec",
                     R"(an object with "fields" or an array of them, not a whole table's metadata)",
                     StripSpec};
constexpr Kind kSortOrder{"sort order", R"(an object with "order-id" and "fields")",
                          StripSortOrder};

absl::StatusOr<std::string> Strip(std::string_view text, const Kind& kind) {
  const auto refuse = [&](std::string_view why) {
    return Error(Reason::kInvalidSpec, fmt::format("the {} {}", kind.name, why));
  };
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (!simdjson::validate_utf8(text)) {
    return refuse("is not UTF-8 text: unpack it if it is compressed, or save it as UTF-8");
  }
  const simdjson::padded_string padded(text);
  json::parser parser;
  try {
    json::document document = parser.iterate(padded);
    if (std::optional<std::string> kept = kind.strip(document)) {
      if (document.current_location().error() == simdjson::OUT_OF_BOUNDS) return *std::move(kept);
      return refuse("is not valid JSON: more text follows its end");
    }
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::EMPTY) return refuse("is empty");
    if (error.error() != simdjson::INCORRECT_TYPE) {
      return refuse(fmt::format("is not valid JSON: {}", error.what()));
    }
  }
  return refuse(fmt::format("must be JSON: {}", kind.shape));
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

v1::Spec ShortFormSpec(std::string columns, std::string partition_by) {
  v1::Spec spec;
  spec.mutable_short_form()->set_columns(std::move(columns));
  spec.mutable_short_form()->set_partition_by(std::move(partition_by));
  return spec;
}

}  // namespace partitiond::client
