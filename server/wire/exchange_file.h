#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <string>

#include "partitiond/net/descriptor.h"

namespace partitiond::wire {

absl::StatusOr<net::Descriptor> OpenExchangeDirectory(const std::string& path);

// A file that a writer has left in the exchange directory. The writer can change it at any moment,
// so it is only ever copied from, and never mapped.
class ExchangeFile {
 public:
  // Takes only a regular file that lies directly in the directory and has no other name.
  static absl::StatusOr<ExchangeFile> Open(const net::Descriptor& directory,
                                           const std::string& name);

  absl::Status Read(std::uint64_t offset, std::span<char> bytes) const;

 private:
  explicit ExchangeFile(net::Descriptor file) : file_(std::move(file)) {}

  net::Descriptor file_;
};

}  // namespace partitiond::wire
