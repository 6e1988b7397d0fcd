#include "partitiond/service/server.h"

#include <fmt/format.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>

#include "partitiond/base/error.h"
#include "partitiond/service/service.h"
#include "partitiond/telemetry/exporter.h"

namespace partitiond::server {
namespace {

// HTTP/2 starts with 16 KiB frames and a 64 KiB window, which would stall a batch many times.
constexpr int kFrameBytes = 4 << 20;
constexpr int kStreamWindowBytes = 4 << 20;

void ConfigureTransport(const Settings& settings, grpc::ServerBuilder& builder) {
  // gRPC checks a message's size only once it holds all of it. The handler does so just as early,
  // and can name the flag.
  builder.SetMaxReceiveMessageSize(-1);
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(settings.max_transport_memory));
  // A small compressed message can expand to any size.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  // Otherwise a second server would silently share the port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, kFrameBytes);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kStreamWindowBytes);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_WRITE_BUFFER_SIZE, kFrameBytes);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
}

std::string WithPort(const std::string& address, int port) {
  if (address.starts_with("unix:")) return address;
  return fmt::format("{}:{}", address.substr(0, address.rfind(':')), port);
}

class RunningServer final : public Server {
 public:
  explicit RunningServer(const Settings& settings)
      : settings_(settings),
        handler_(settings),
        metrics_(std::make_shared<Metrics>(handler_)),
        pool_(settings.workers, settings.max_queued_batches),
        service_(MakeService(handler_, pool_, *metrics_)) {}

  ~RunningServer() override {
    if (server_ == nullptr) return;
    server_->GetHealthCheckService()->Shutdown();
    server_->Shutdown(std::chrono::system_clock::now() +
                      std::chrono::seconds(settings_.drain_seconds));
  }

  absl::Status ServeMetrics() {
    std::string& address = settings_.metrics_listen;
    if (address == "off") return absl::OkStatus();
    PARTITIOND_ASSIGN_OR_RETURN(exporter_, Exporter::Start(address, metrics_));
    address = WithPort(address, exporter_->port());
    return absl::OkStatus();
  }

  absl::Status ServeApi() {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    ConfigureTransport(settings_, builder);
    builder.RegisterService(service_.get());
    std::vector<std::string>& addresses = settings_.listen;
    std::vector<int> ports(addresses.size());
    for (std::size_t at = 0; at < addresses.size(); ++at) {
      builder.AddListeningPort(addresses[at], grpc::InsecureServerCredentials(), &ports[at]);
    }
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::UnavailableError(
          fmt::format("cannot listen on {} (--listen): it is in use or not available here",
                      Quoted(fmt::format("{}", fmt::join(addresses, ",")))));
    }
    for (std::size_t at = 0; at < addresses.size(); ++at) {
      addresses[at] = WithPort(addresses[at], ports[at]);
    }
    server_->GetHealthCheckService()->SetServingStatus(std::string(kServiceName), true);
    return absl::OkStatus();
  }

  const std::vector<std::string>& addresses() const override { return settings_.listen; }
  const std::string& metrics_address() const override { return settings_.metrics_listen; }

 private:
  Settings settings_;
  Handler handler_;
  std::shared_ptr<Metrics> metrics_;
  WorkerPool pool_;
  std::unique_ptr<grpc::Service> service_;
  std::unique_ptr<Exporter> exporter_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const Settings& settings) {
  auto server = std::make_unique<RunningServer>(settings);
  PARTITIOND_RETURN_IF_ERROR(server->ServeMetrics());
  PARTITIOND_RETURN_IF_ERROR(server->ServeApi());
  return server;
}

}  // namespace partitiond::server
