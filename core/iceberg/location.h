#pragma once

#include <string>
#include <string_view>

namespace partitiond::iceberg {

// Where Java's ObjectStoreLocationProvider puts data files.
class ObjectStorage {
 public:
  // An empty `data_location` means "data" under the table's location.
  ObjectStorage(std::string_view table_location, std::string_view data_location,
                bool partitioned_paths);

  // `partition_path` is empty for an unpartitioned table.
  void AppendLocation(std::string_view partition_path, std::string_view file_name,
                      std::string& out) const;

 private:
  std::string before_hash_;
  std::string after_hash_;
  bool partitioned_paths_;
};

}  // namespace partitiond::iceberg
