#pragma once

#include <absl/status/statusor.h>
#include <prometheus/collectable.h>
#include <prometheus/exposer.h>

#include <memory>
#include <string>

namespace partitiond::server {

// Serves /metrics at host:port or unix:PATH for as long as the result lives.
absl::StatusOr<std::unique_ptr<prometheus::Exposer>> StartExporter(
    const std::string& address, const std::shared_ptr<prometheus::Collectable>& metrics);

}  // namespace partitiond::server
