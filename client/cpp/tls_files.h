#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "partitiond/client/options.h"

// The library's own.
namespace partitiond::client {

// PEM text. Each is empty if its file was not named.
struct TlsFiles {
  std::string ca;
  std::string cert;
  std::string key;
};

absl::StatusOr<TlsFiles> ReadTlsFiles(const TlsOptions& options);

}  // namespace partitiond::client
