#include "partitiond/paimon/table.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "partitiond/base/error.h"
#include "partitiond/column/json_document.h"
#include "partitiond/column/names.h"

namespace partitiond::paimon {
namespace {

using Keys = std::vector<std::size_t>;

constexpr std::size_t kMaxTextBytes = 4096;
constexpr auto kMembers =
    std::to_array<std::string_view>({"version", "id", "fields", "partitionKeys", "primaryKeys"});
constexpr auto kOptions = std::to_array<std::string_view>(
    {"bucket", "bucket-key", "bucket-function.type", "data-file.path-directory",
     "dynamic-bucket.assigner-parallelism", "dynamic-bucket.initial-buckets",
     "dynamic-bucket.max-buckets", "dynamic-bucket.target-row-num", "merge-engine",
     "partition.default-name", "partition.legacy-name"});

absl::Status Invalid(std::string cause) { return Error(Reason::kInvalidSpec, std::move(cause)); }

// Like Java, this takes a bare number or boolean for its text.
std::optional<std::string> TextOf(const std::optional<Json>& object, std::string_view key) {
  const std::optional<Json> value = object ? object->Find(key) : std::nullopt;
  if (!value) return std::nullopt;
  return value->is_string() ? std::string(*value->AsString()) : value->Minified();
}

std::vector<std::string> KeepMembers(const Json& object, std::span<const std::string_view> keys) {
  std::vector<std::string> members;
  for (const std::string_view key : keys) {
    if (const auto value = object.Find(key))
      members.push_back(fmt::format(R"("{}":{})", key, value->Minified()));
  }
  return members;
}

absl::StatusOr<Field> ParseField(const Json& json) {
  Field field{.default_value = TextOf(json, "defaultValue")};
  PARTITIOND_ASSIGN_OR_RETURN(field.id, json.GetInt("id"));
  PARTITIOND_ASSIGN_OR_RETURN(field.name, json.GetString("name"));
  PARTITIOND_ASSIGN_OR_RETURN(const Json type, json.Get("type"));
  PARTITIOND_ASSIGN_OR_RETURN(field.type_name,
                              type.is_string() ? type.AsString() : type.GetString("type"));
  if (field.name.size() + field.type_name.size() > kMaxTextBytes) {
    return json.Invalid(
        fmt::format("has a name and type over the limit of {} bytes", kMaxTextBytes));
  }
  field.type = DataType::Parse(field.type_name);
  if (auto& text = field.default_value;
      text && text->size() >= 2 && text->starts_with('\'') && text->ends_with('\'')) {
    *text = text->substr(1, text->size() - 2);
  }
  return field;
}

absl::StatusOr<Keys> FindKeys(const Table& table, const std::vector<std::string>& names,
                              std::string_view role, const Limits& limits) {
  if (names.size() > limits.max_columns)
    return LimitError("the number of columns in a key", limits.max_columns, "max-columns");
  Keys keys;
  for (const std::string& name : names) {
    const auto field = std::ranges::find(table.fields, name, &Field::name);
    const auto invalid = [&](std::string_view complaint) {
      return Invalid(fmt::format("the {} names {}, {}", role, Quoted(name), complaint));
    };
    if (field == table.fields.end()) return invalid("which is not a column");
    if (!field->type)
      return invalid(fmt::format("whose type {} is not a primitive that a key can have",
                                 Quoted(field->type_name)));
    const std::size_t key = field - table.fields.begin();
    if (std::ranges::count(keys, key) > 0) return invalid("twice");
    keys.push_back(key);
  }
  return keys;
}

absl::StatusOr<Keys> ParseKeys(const Json& root, std::string_view member, const Table& table,
                               std::string_view role, const Limits& limits) {
  PARTITIOND_ASSIGN_OR_RETURN(const std::vector<Json> listed, root.GetArray(member));
  std::vector<std::string> names;
  for (const Json& name : listed) {
    PARTITIOND_ASSIGN_OR_RETURN(names.emplace_back(), name.AsString());
  }
  return FindKeys(table, names, role, limits);
}

bool Has(const Keys& keys, std::size_t key) { return std::ranges::count(keys, key) > 0; }

absl::Status ChooseMode(Table& table) {
  const Keys& primary_keys = table.primary_keys;
  if (table.bucket_count > 0) {
    table.mode = BucketMode::kHashFixed;
  } else if (table.bucket_count == kPostponeBucket && !primary_keys.empty()) {
    table.mode = BucketMode::kPostpone;
  } else if (table.bucket_count != -1) {
    return Invalid(R"(the option "bucket" must be positive, or -1, or -2 with a primary key)");
  } else if (!primary_keys.empty()) {
    const bool stays_in_partition = std::ranges::all_of(
        table.partition_keys, [&](std::size_t key) { return Has(primary_keys, key); });
    table.mode = stays_in_partition ? BucketMode::kHashDynamic : BucketMode::kKeyDynamic;
  }
  return absl::OkStatus();
}

absl::Status ChooseBucketKeys(const std::string& option, bool may_lack_key, const Limits& limits,
                              Table& table) {
  table.bucket_keys = table.trimmed_primary_keys;
  if (option.empty()) {
    if (table.mode != BucketMode::kHashFixed || !table.bucket_keys.empty() || may_lack_key)
      return absl::OkStatus();
    return Invalid(
        R"(a table with fixed buckets and no primary key needs the option "bucket-key")");
  }
  if (table.bucket_count == -1)
    return Invalid(R"(the option "bucket-key" does not go with a "bucket" of -1)");
  const std::vector<std::string> names =
      absl::StrSplit(option, absl::MaxSplits(',', limits.max_columns));
  PARTITIOND_ASSIGN_OR_RETURN(table.bucket_keys, FindKeys(table, names, "bucket key", limits));
  for (const std::size_t key : table.bucket_keys) {
    if (Has(table.partition_keys, key)) return Invalid("the bucket key has a partition column");
    if (!table.trimmed_primary_keys.empty() && !Has(table.trimmed_primary_keys, key)) {
      return Invalid("the bucket key has a column that is not in the primary key");
    }
  }
  return absl::OkStatus();
}

absl::Status ChooseFunction(std::string_view option, Table& table) {
  const auto has_key_of = [&](Kind kind) {
    return std::ranges::any_of(table.bucket_keys, [&](std::size_t key) {
      return table.fields[key].type->type.kind == kind;
    });
  };
  if (SameButForCase(option, "mod")) {
    table.function = BucketFunction::kMod;
    if (table.bucket_keys.size() != 1 || (!has_key_of(Kind::kInt) && !has_key_of(Kind::kLong)) ||
        table.fields[table.bucket_keys[0]].type->int_bytes < 4) {
      return Invalid("the mod bucket function needs a bucket key of one INT or BIGINT");
    }
  } else if (SameButForCase(option, "hive")) {
    table.function = BucketFunction::kHive;
    if (has_key_of(Kind::kTimestamp))
      return Invalid("the hive bucket function does not take a timestamp");
  } else if (!SameButForCase(option, "default")) {
    return Invalid(R"(the option "bucket-function.type" must be default, mod or hive)");
  }
  return absl::OkStatus();
}

absl::Status ReadIndexOptions(const std::optional<Json>& options, Table& table) {
  const auto read = [&](std::string_view key, std::int64_t most, std::int64_t& value) {
    const std::optional<std::string> text = TextOf(options, key);
    if (!text || (&value == &table.max_buckets && Trimmed(*text) == "-1")) return absl::OkStatus();
    if (absl::SimpleAtoi(*text, &value) && value >= 1 && value <= most) return absl::OkStatus();
    return Invalid(fmt::format(R"(the option "{}" must be an integer from 1 to {})", key, most));
  };
  PARTITIOND_RETURN_IF_ERROR(read("dynamic-bucket.target-row-num", INT64_MAX, table.target_rows));
  PARTITIOND_RETURN_IF_ERROR(
      read("dynamic-bucket.max-buckets", kMaxDynamicBuckets, table.max_buckets));
  PARTITIOND_RETURN_IF_ERROR(
      read("dynamic-bucket.initial-buckets", kMaxAssigners, table.initial_buckets));
  PARTITIOND_RETURN_IF_ERROR(
      read("dynamic-bucket.assigner-parallelism", kMaxAssigners, table.assigner_parallelism));

  constexpr auto kEngines = std::to_array<std::string_view>(
      {"deduplicate", "partial-update", "aggregation", "first-row"});
  const std::string name = TextOf(options, "merge-engine").value_or("deduplicate");
  const auto* engine =
      std::ranges::find_if(kEngines, [&](auto known) { return SameButForCase(name, known); });
  if (engine == kEngines.end()) {
    return Invalid(
        fmt::format(R"(the option "merge-engine" must be one of {})", fmt::join(kEngines, ", ")));
  }
  table.merge_engine = static_cast<MergeEngine>(engine - kEngines.begin());
  return absl::OkStatus();
}

absl::Status ReadPathOptions(const std::optional<Json>& options, Table& table) {
  table.data_directory = TextOf(options, "data-file.path-directory").value_or("");
  table.default_partition_name =
      TextOf(options, "partition.default-name").value_or("__DEFAULT_PARTITION__");
  if (table.data_directory.size() + table.default_partition_name.size() > kMaxTextBytes) {
    return Invalid(
        fmt::format("the options for paths are over the limit of {} bytes", kMaxTextBytes));
  }
  const std::string legacy = TextOf(options, "partition.legacy-name").value_or("true");
  table.legacy_names = SameButForCase(legacy, "true");
  if (table.legacy_names || SameButForCase(legacy, "false")) return absl::OkStatus();
  return Invalid(R"(the option "partition.legacy-name" must be true or false)");
}

}  // namespace

absl::StatusOr<std::string> Field::FittedDefault() const {
  if (type->has_fixed_length && type->length > kMaxTextBytes) {
    return Invalid(fmt::format("the default of {} is padded to a length over the limit of {}",
                               Quoted(name), kMaxTextBytes));
  }
  std::string text = *default_value;
  type->FitDefault(text);
  return text;
}

std::size_t Field::DefaultBytes() const {
  if (!default_value) return 0;
  const bool is_padded = type && type->has_fixed_length;
  return default_value->size() + (is_padded ? std::min(type->length, kMaxTextBytes) : 0);
}

std::string_view NameOf(BucketMode mode) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"HASH_FIXED", "BUCKET_UNAWARE", "POSTPONE_MODE", "HASH_DYNAMIC", "KEY_DYNAMIC"});
  return kNames[static_cast<int>(mode)];
}

absl::StatusOr<Table> Table::Parse(std::string_view schema_json, const Limits& limits) {
  PARTITIOND_ASSIGN_OR_RETURN(const Json root, Json::Parse(schema_json, "schema"));
  Table table;
  PARTITIOND_ASSIGN_OR_RETURN(table.schema_id, root.GetInt("id"));
  PARTITIOND_ASSIGN_OR_RETURN(const std::vector<Json> fields, root.GetArray("fields"));
  std::unordered_set<std::string> names;
  for (const Json& field : fields) {
    PARTITIOND_ASSIGN_OR_RETURN(table.fields.emplace_back(), ParseField(field));
    if (!names.insert(table.fields.back().name).second)
      return field.Invalid("has the name of an earlier column");
  }
  std::unordered_map<std::string, int> namesakes;
  for (const Field& field : table.fields) ++namesakes[FoldCase(field.name)];
  for (Field& field : table.fields) field.has_twin = namesakes[FoldCase(field.name)] > 1;
  PARTITIOND_ASSIGN_OR_RETURN(table.partition_keys,
                              ParseKeys(root, "partitionKeys", table, "partition key", limits));
  PARTITIOND_ASSIGN_OR_RETURN(table.primary_keys,
                              ParseKeys(root, "primaryKeys", table, "primary key", limits));
  table.trimmed_primary_keys = table.primary_keys;
  std::erase_if(table.trimmed_primary_keys,
                [&](std::size_t key) { return Has(table.partition_keys, key); });
  if (!table.primary_keys.empty() && table.trimmed_primary_keys.empty())
    return Invalid("the primary key has only partition columns");

  // Version 1 had one bucket by default, and needed no key for it.
  const std::optional<Json> options = root.Find("options");
  const bool is_version_one = TextOf(root, "version").value_or("1") == "1";
  if (!absl::SimpleAtoi(TextOf(options, "bucket").value_or(is_version_one ? "1" : "-1"),
                        &table.bucket_count)) {
    return Invalid(R"(the option "bucket" must be an integer)");
  }
  PARTITIOND_RETURN_IF_ERROR(ChooseMode(table));
  PARTITIOND_RETURN_IF_ERROR(ChooseBucketKeys(TextOf(options, "bucket-key").value_or(""),
                                              is_version_one && table.bucket_count == 1, limits,
                                              table));
  if (table.bucket_count != -1) {
    PARTITIOND_RETURN_IF_ERROR(
        ChooseFunction(TextOf(options, "bucket-function.type").value_or("default"), table));
  }
  if (table.has_index()) PARTITIOND_RETURN_IF_ERROR(ReadIndexOptions(options, table));
  PARTITIOND_RETURN_IF_ERROR(ReadPathOptions(options, table));
  return table;
}

absl::StatusOr<std::string> WithoutSecrets(std::string_view schema_json) {
  PARTITIOND_ASSIGN_OR_RETURN(const Json root, Json::Parse(schema_json, "schema"));
  std::vector<std::string> members = KeepMembers(root, kMembers);
  if (const std::optional<Json> options = root.Find("options")) {
    members.push_back(
        fmt::format(R"("options":{{{}}})", fmt::join(KeepMembers(*options, kOptions), ",")));
  }
  return fmt::format("{{{}}}", fmt::join(members, ","));
}

}  // namespace partitiond::paimon
