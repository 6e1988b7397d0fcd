#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "partitiond/config/settings.h"

namespace partitiond::server {

// The contents of TlsFiles.
struct Pem {
  std::string cert;
  std::string key;
  std::string client_ca;

  bool operator==(const Pem&) const = default;
};

// Errors name the flag and the file at fault.
absl::StatusOr<Pem> ReadPem(const TlsFiles& paths);
absl::Status CheckPem(const Pem& pem, const TlsFiles& paths);

}  // namespace partitiond::server
