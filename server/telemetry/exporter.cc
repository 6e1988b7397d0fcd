#include "partitiond/telemetry/exporter.h"

#include <fmt/core.h>

#include <exception>
#include <string_view>

#include "partitiond/base/error.h"

namespace partitiond::server {

absl::StatusOr<std::unique_ptr<prometheus::Exposer>> StartExporter(
    const std::string& address, const std::shared_ptr<prometheus::Collectable>& metrics) {
  constexpr std::string_view kUnix = "unix:";
  // CivetWeb, which does the serving, marks a socket's path with an x.
  const std::string port =
      address.starts_with(kUnix) ? fmt::format("x{}", address.substr(kUnix.size())) : address;
  try {
    auto exposer = std::make_unique<prometheus::Exposer>(port);
    exposer->RegisterCollectable(metrics);
    return exposer;
  } catch (const std::exception&) {
    return absl::UnavailableError(fmt::format(
        "cannot serve metrics on {} (--metrics-listen): it is in use or not available here",
        Quoted(address)));
  }
}

}  // namespace partitiond::server
