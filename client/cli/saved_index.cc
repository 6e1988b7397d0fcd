#include "saved_index.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "partitiond/base/error.h"
#include "print_groups.h"

namespace partitiond::cli {
namespace {

// The table without its key, so that a partition alone is a row. It loses its defaults too, since
// a null in an index is a stored null.
v1::Spec PartitionsOnly(const v1::Spec& spec) {
  simdjson::dom::parser parser;
  const simdjson::dom::object schema = parser.parse(spec.paimon_schema().json());
  std::vector<std::string> fields;
  for (const simdjson::dom::element field : schema["fields"].get_array()) {
    fields.push_back(fmt::format(R"({{"id":{},"name":{},"type":{}}})",
                                 simdjson::minify(field["id"]), simdjson::minify(field["name"]),
                                 simdjson::minify(field["type"])));
  }
  std::string json = fmt::format(R"({{"primaryKeys":[],"fields":[{}])", fmt::join(fields, ","));
  for (const auto [key, value] : schema) {
    if (key != "primaryKeys" && key != "fields")
      json += fmt::format(R"(,"{}":{})", key, simdjson::minify(value));
  }
  v1::Spec unkeyed;
  unkeyed.mutable_paimon_schema()->set_json(json + '}');
  return unkeyed;
}

void WriteBucket(std::string_view partition, std::int32_t bucket, std::string_view file,
                 std::FILE* out) {
  std::vector<std::int32_t> hashes(file.size() / sizeof(std::int32_t));
  std::ranges::copy(file, reinterpret_cast<char*>(hashes.data()));
  for (std::int32_t& hash : hashes) hash = static_cast<std::int32_t>(ntohl(hash));
  std::ranges::sort(hashes);
  // So that no line is too long to be read back.
  constexpr std::size_t kHashesPerLine = 4'000'000;
  std::span<const std::int32_t> rest = hashes;
  do {
    const auto some = rest.first(std::min(rest.size(), kHashesPerLine));
    const std::string line = fmt::format(R"({{"partition":{},"bucket":{},"hashes":[{}]}}{})",
                                         partition, bucket, fmt::join(some, ","), '\n');
    std::fwrite(line.data(), 1, line.size(), out);
    rest = rest.subspan(some.size());
  } while (!rest.empty());
}

}  // namespace

SavedIndex::SavedIndex(client::Client client, const v1::Spec& spec, const std::string& zone,
                       OutputFile file)
    : client_(std::move(client)), partitions_only_(PartitionsOnly(spec)), file_(std::move(file)) {
  options_.mutable_read()->set_zone(zone);
  options_.mutable_read()->set_bad_rows(v1::BAD_ROW_POLICY_REPORT);
}

absl::Status SavedIndex::Add(const Entry& entry) {
  PARTITIOND_ASSIGN_OR_RETURN(std::string partition, Canonical(entry.partition));
  files_[{std::move(partition), entry.bucket}] += entry.hashes;
  return absl::OkStatus();
}

absl::Status SavedIndex::Save(client::Checkpoint checkpoint) {
  for (auto& [place, file] : checkpoint.files) {
    PARTITIOND_ASSIGN_OR_RETURN(std::string partition, Canonical(place.first));
    files_[{std::move(partition), place.second}] = std::move(file);
  }
  return file_.Replace([&](std::FILE* out) {
    for (const auto& [place, file] : files_) WriteBucket(place.first, place.second, file, out);
  });
}

absl::StatusOr<std::string> SavedIndex::Canonical(const std::string& partition) {
  if (const auto known = canonical_.find(partition); known != canonical_.end())
    return known->second;
  PARTITIOND_ASSIGN_OR_RETURN(
      const v1::PartitionResult result,
      client_.Partition(partitions_only_, client::JsonLines{partition}, options_));
  // A partition that can take no row cannot have changed, so it stays as it was written.
  if (result.groups().empty()) return canonical_[partition] = partition;
  const auto& values = result.groups(0).partition();
  return canonical_[partition] = PartitionJson({values.begin(), values.end()});
}

}  // namespace partitiond::cli
