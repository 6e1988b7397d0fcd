#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "partitiond/column/values.h"

namespace partitiond::expr {

// One column as a spec gives it.
struct ColumnText {
  std::string_view expression;          // with an optional `AS name`
  std::string_view default_expression;  // what DEFAULT stands for; may be empty
};

// A function whose body is in this language: "area", "w DOUBLE, h DOUBLE", "DOUBLE", "w * h".
struct UserFunction {
  std::string_view name;
  std::string_view parameters;
  std::string_view return_type;
  std::string_view body;
};

struct LookupTable {
  std::string name;
  std::vector<NestedType> types;
  std::vector<Values> columns;  // in the table's types, not yet imported
};

// What functions assume when a call does not say.
struct Defaults {
  bool little_endian = false;
  std::string_view array_delimiter = ",";
  std::string_view array_brackets = "[]";
  std::string_view record_column;   // what $"[5, 4]" reads
  std::string_view descriptor_set;  // a serialized FileDescriptorSet
};

// All that expressions can name. It is needed only while they are compiled.
struct Environment {
  std::vector<NestedType> columns;
  std::vector<NestedType> metadata;
  std::vector<UserFunction> functions;
  std::vector<LookupTable> lookups;
  Defaults defaults;
  // One row, if the column of that name has a default.
  std::function<std::optional<Column>(std::string_view name)> write_default;
};

// Something that a program reads from each batch.
struct Input {
  enum class Source : std::uint8_t { kColumn, kMetadata, kNow };

  Source source = Source::kColumn;
  std::vector<std::string> path;  // through structs only; for metadata, the key
  NestedType type;
};

}  // namespace partitiond::expr
