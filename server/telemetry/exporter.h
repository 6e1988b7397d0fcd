#pragma once

#include <absl/status/statusor.h>
#include <prometheus/collectable.h>

#include <memory>
#include <string>

namespace partitiond::server {

// Serves /metrics over HTTP for as long as it lives.
class Exporter {
 public:
  // `address` is host:port or unix:PATH.
  static absl::StatusOr<std::unique_ptr<Exporter>> Start(
      const std::string& address, unsigned socket_mode,
      const std::shared_ptr<prometheus::Collectable>& metrics);
  virtual ~Exporter() = default;

  // The TCP port, or 0 on a Unix socket.
  virtual int port() const = 0;
};

}  // namespace partitiond::server
