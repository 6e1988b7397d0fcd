#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "input.h"

// JSON Lines files that say something of one partition on each line: indexes and bucket counts.
namespace partitiond::cli {

// Objects stay the text that was written, since only the server knows their columns' types.
struct Entry {
  std::uint64_t line = 0;
  std::string partition;
  std::string key;
  std::int32_t bucket = 0;
  std::int32_t count = 0;
  std::string hashes;  // as a `HASH` index file holds them
};

// One kind of file.
struct EntryForm {
  std::string_view file;                      // what errors call it
  std::span<const std::string_view> members;  // that each line must have; others are ignored
};

// Gives `take` the entries of about `batch_bytes` of the file at a time.
absl::Status ReadEntries(InputFile file, const EntryForm& form, std::size_t batch_bytes,
                         absl::FunctionRef<absl::Status(std::span<Entry>)> take);

// `status`, with a message that starts "the index, line 3".
absl::Status AtEntry(const EntryForm& form, std::uint64_t line, const absl::Status& status);

}  // namespace partitiond::cli
