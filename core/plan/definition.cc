#include "partitiond/plan/definition.h"

#include <cstring>

#include "partitiond/base/error.h"
#include "partitiond/iceberg/definition.h"
#include "partitiond/paimon/table.h"
#include "partitiond/plan/iceberg_plan.h"
#include "partitiond/plan/paimon_plan.h"

namespace partitiond {
namespace {

std::size_t SizeOf(const IcebergTable& spec) { return spec.json.size(); }
std::size_t SizeOf(const PaimonSchema& spec) { return spec.json.size(); }
std::size_t SizeOf(const IcebergParts& spec) {
  return spec.schema_json.size() + spec.spec_json.size() + spec.sort_order_json.size();
}
std::size_t SizeOf(const ShortForm& spec) {
  return spec.columns.size() + spec.partition_by.size() + spec.sort_by.size();
}
std::size_t SizeOfSpec(const Spec& spec) {
  std::size_t size = std::visit([](const auto& form) { return SizeOf(form); }, spec.table);
  for (const RowOrder::Axis& axis : spec.order.axes) {
    size +=
        axis.column.size() + (axis.min ? axis.min->size() : 0) + (axis.max ? axis.max->size() : 0);
  }
  return size;
}

}  // namespace

Definition::Definition(Form form, std::initializer_list<std::string_view> parts,
                       const RowOrder& order)
    : form_(form), order_(order), key_(1, static_cast<char>(form)) {
  for (const std::string_view part : parts) Append(part);
  key_ += static_cast<char>(order.kind);
  for (const RowOrder::Axis& axis : order.axes) {
    Append(axis.column);
    for (const std::optional<std::string>* end : {&axis.min, &axis.max}) {
      key_ += static_cast<char>(end->has_value());
      Append(end->value_or(""));
    }
  }
}

void Definition::Append(std::string_view part) {
  const std::size_t size = part.size();
  key_.append(reinterpret_cast<const char*>(&size), sizeof size).append(part);
}

std::string_view Definition::Part(std::size_t index) const {
  for (std::string_view rest = std::string_view(key_).substr(1);; --index) {
    std::size_t size = 0;
    std::memcpy(&size, rest.data(), sizeof size);
    if (index == 0) return rest.substr(sizeof size, size);
    rest.remove_prefix(sizeof size + size);
  }
}

absl::StatusOr<Definition> Definition::Of(const Spec& spec, const Limits& limits) {
  if (SizeOfSpec(spec) > limits.max_spec_bytes) {
    return LimitError("the spec's size in bytes", limits.max_spec_bytes, "max-spec-bytes");
  }
  if (const auto* text = std::get_if<ShortForm>(&spec.table)) {
    return Definition(Form::kShortForm, {text->columns, text->partition_by, text->sort_by},
                      spec.order);
  }
  if (const auto* parts = std::get_if<IcebergParts>(&spec.table)) {
    return Definition(Form::kIcebergJson,
                      {parts->schema_json, parts->spec_json, parts->sort_order_json}, spec.order);
  }
  if (const auto* schema = std::get_if<PaimonSchema>(&spec.table)) {
    PARTITIOND_ASSIGN_OR_RETURN(const std::string json, paimon::WithoutSecrets(schema->json));
    return Definition(Form::kPaimon, {json}, spec.order);
  }
  const auto& table = std::get<IcebergTable>(spec.table);
  PARTITIOND_ASSIGN_OR_RETURN(const iceberg::Definition parts,
                              iceberg::DefinitionOfTable(table.json, table.spec_id));
  return Definition(Form::kIcebergJson, {parts.schema_json, parts.spec_json, parts.sort_order_json},
                    spec.order);
}

absl::StatusOr<std::shared_ptr<const Plan>> Definition::Compile(const Limits& limits) const {
  if (form_ == Form::kPaimon) return CompilePaimon(Part(0), order_, limits);
  if (form_ == Form::kIcebergJson) {
    return CompileIceberg({std::string(Part(0)), std::string(Part(1)), std::string(Part(2))},
                          order_, limits);
  }
  PARTITIOND_ASSIGN_OR_RETURN(const iceberg::Definition parts,
                              iceberg::DefinitionOfShortForm(Part(0), Part(1), Part(2), limits));
  return CompileIceberg(parts, order_, limits);
}

}  // namespace partitiond
