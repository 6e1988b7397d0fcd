#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdio>
#include <filesystem>
#include <string>
#include <utility>

namespace partitiond::cli {

// A file to write wholly or not at all.
class OutputFile {
 public:
  // Checks that the file could be written, and touches nothing. Links are followed.
  static absl::StatusOr<OutputFile> At(const std::string& path);

  // Has `write` fill a new file, which then takes this one's name and permissions.
  absl::Status Replace(absl::FunctionRef<void(std::FILE*)> write) const;

 private:
  explicit OutputFile(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
};

}  // namespace partitiond::cli
