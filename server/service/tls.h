#pragma once

#include <absl/status/statusor.h>
#include <grpcpp/security/server_credentials.h>

#include <memory>

#include "partitiond/config/settings.h"

namespace partitiond::server {

// Credentials for one listener, which must outlive its server. They read the files again for each
// new connection, and keep the last good ones while the files are not usable.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> TlsCredentials(const TlsFiles& paths);

}  // namespace partitiond::server
