#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <vector>

namespace partitiond::testing {

// A schema file. Each column is its name, a space and its type; the other arguments are JSON.
inline std::string PaimonSchemaJson(const std::vector<std::string_view>& columns,
                                    std::string_view partition_keys, std::string_view primary_keys,
                                    std::string_view options) {
  std::vector<std::string> fields;
  fields.reserve(columns.size());
  for (const std::string_view column : columns) {
    const std::size_t space = column.find(' ');
    fields.push_back(fmt::format(R"({{"id":{},"name":"{}","type":"{}"}})", fields.size(),
                                 column.substr(0, space), column.substr(space + 1)));
  }
  return fmt::format(
      R"({{"version":3,"id":0,"fields":[{}],"partitionKeys":[{}],"primaryKeys":[{}],"options":{{{}}}}})",
      fmt::join(fields, ","), partition_keys, primary_keys, options);
}

}  // namespace partitiond::testing
