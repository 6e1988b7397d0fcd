#include "partitiond/service/tls.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#include <spdlog/spdlog.h>

#include <string>
#include <utility>

#include "partitiond/base/error.h"
#include "partitiond/service/pem.h"

namespace partitiond::server {
namespace {

// gRPC's own file watcher starts with files that it cannot use, and drops good ones for bad. Its C
// API has a hook that runs before each handshake, here always on the listener's one thread.
class ReloadingCredentials final : public grpc::ServerCredentials {
 public:
  ReloadingCredentials(TlsFiles paths, Pem pem) : paths_(std::move(paths)), pem_(std::move(pem)) {}

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {}

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    grpc_server_credentials* credentials = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            paths_.client_ca.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                     : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY,
            Fetch, this));
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  static grpc_ssl_certificate_config_reload_status Fetch(
      void* credentials, grpc_ssl_server_certificate_config** config) {
    auto& self = *static_cast<ReloadingCredentials*>(credentials);
    if (std::exchange(self.started_, true) && !self.Reload()) {
      return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    }
    const Pem& pem = self.pem_;
    const grpc_ssl_pem_key_cert_pair pair{pem.key.c_str(), pem.cert.c_str()};
    // gRPC aborts without roots, even when it asks clients for no certificate and so uses none.
    const std::string& roots = self.paths_.client_ca.empty() ? pem.cert : pem.client_ca;
    *config = grpc_ssl_server_certificate_config_create(roots.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  // Returns whether the files have changed to others that are usable.
  bool Reload() {
    absl::StatusOr<Pem> pem = ReadPem(paths_);
    const bool changed = pem.ok() && *pem != pem_;
    const absl::Status status = changed ? CheckPem(*pem, paths_) : pem.status();
    if (std::exchange(last_status_, status) != status && !status.ok()) {
      spdlog::warn("keeping the old TLS files: {}", std::string(status.message()));
    }
    if (!changed || !status.ok()) return false;
    pem_ = *std::move(pem);
    spdlog::info("reloaded the TLS files");
    return true;
  }

  const TlsFiles paths_;
  Pem pem_;
  bool started_ = false;
  absl::Status last_status_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> TlsCredentials(const TlsFiles& paths) {
  PARTITIOND_ASSIGN_OR_RETURN(Pem pem, ReadPem(paths));
  PARTITIOND_RETURN_IF_ERROR(CheckPem(pem, paths));
  return std::make_shared<ReloadingCredentials>(paths, std::move(pem));
}

}  // namespace partitiond::server
