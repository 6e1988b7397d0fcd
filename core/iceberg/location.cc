#include "partitiond/iceberg/location.h"

#include <fmt/format.h>

#include <iterator>

#include "partitiond/kernels/scalar.h"

namespace partitiond::iceberg {
namespace {

std::string_view WithoutTrailingSlashes(std::string_view location) {
  while (location.ends_with('/') && !location.ends_with("://")) location.remove_suffix(1);
  return location;
}

// The names of the table and its parent, as Hadoop's Path gives them: the bucket is not one, and
// the root's is empty.
std::string LastTwoSegments(std::string_view location) {
  if (const std::size_t scheme = location.find("://"); scheme != std::string_view::npos) {
    location.remove_prefix(std::min(location.find('/', scheme + 3), location.size()));
  } else if (const std::size_t colon = location.find(":/"); colon < location.find('/')) {
    location.remove_prefix(colon + 1);
  }
  const auto take_last = [&] {
    const std::string_view name = location.substr(location.rfind('/') + 1);
    location = WithoutTrailingSlashes(location.substr(0, location.size() - name.size()));
    return name;
  };
  const std::string_view table = take_last();
  return table.empty() ? "" : fmt::format("{}/{}", take_last(), table);
}

}  // namespace

ObjectStorage::ObjectStorage(std::string_view table_location, std::string_view data_location,
                             bool partitioned_paths)
    : partitioned_paths_(partitioned_paths) {
  table_location = WithoutTrailingSlashes(table_location);
  before_hash_ = data_location.empty() ? fmt::format("{}/data", table_location)
                                       : WithoutTrailingSlashes(data_location);
  if (before_hash_.starts_with(table_location)) {
    after_hash_ = partitioned_paths ? '/' : '-';
  } else {
    after_hash_ = fmt::format("/{}/", LastTwoSegments(table_location));
  }
}

void ObjectStorage::AppendLocation(std::string_view partition_path, std::string_view file_name,
                                   std::string& out) const {
  const std::string name = partitioned_paths_ && !partition_path.empty()
                               ? fmt::format("{}/{}", partition_path, file_name)
                               : std::string(file_name);
  const std::uint32_t hash = kernels::Murmur3(name, 0);
  fmt::format_to(std::back_inserter(out), "{}/{:04b}/{:04b}/{:04b}/{:08b}{}{}", before_hash_,
                 (hash >> 16) & 15, (hash >> 12) & 15, (hash >> 8) & 15, hash & 255, after_hash_,
                 name);
}

}  // namespace partitiond::iceberg
