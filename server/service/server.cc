#include "partitiond/service/server.h"

#include <fmt/format.h>
#include <grpc/grpc.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <chrono>

#include "partitiond/base/error.h"
#include "partitiond/net/address.h"
#include "partitiond/net/connections.h"
#include "partitiond/net/listener.h"
#include "partitiond/plan/assigner.h"
#include "partitiond/service/service.h"
#include "partitiond/service/tls.h"
#include "partitiond/service/transport.h"
#include "partitiond/telemetry/exporter.h"
#include "partitiond/wire/exchange_file.h"

namespace partitiond::server {
namespace {

// For the last replies to leave. gRPC would use all of a longer time on clients that are asleep.
constexpr std::chrono::milliseconds kLastWrites(250);

// The descriptors that are not connections: logs, listeners, gRPC's pollers and scrapes.
constexpr unsigned kOwnDescriptors = 32;
// So that connections from the network cannot shut out a probe.
constexpr unsigned kKeptForUnixSockets = 8;

void SampleLoad(const Backend& backend, Metrics& metrics) {
  const Handler& handler = backend.handler;
  metrics.Sample("partitiond_plan_cache_bytes", "Memory held by compiled specs.",
                 [&] { return handler.plan_cache_bytes(); });
  metrics.Sample("partitiond_working_memory_bytes",
                 "Memory held by batches, unread replies, and streams' specs and indexes.",
                 [&] { return handler.working_memory_bytes(); });
  metrics.Sample("partitiond_index_memory_bytes", "Memory held by streams' indexes.",
                 [&] { return handler.index_room().memory->used(); });
  metrics.Sample("partitiond_scratch_bytes", "Keys in the scratch directory.",
                 [&] { return handler.index_room().scratch_bytes->used(); });
  metrics.Sample("partitiond_queued_batches", "Batches that wait for a worker.",
                 [&] { return backend.pool.queued(); });
  metrics.Sample("partitiond_in_flight_bytes",
                 "Large requests that have arrived and are not yet answered.",
                 [&] { return backend.in_flight_bytes.load(); });
  metrics.Sample("partitiond_open_streams", "Open streams.",
                 [&] { return backend.open_streams.load(); });
  metrics.Sample("partitiond_workers", "Threads for large batches.",
                 [&] { return handler.settings().workers; });
}

// One --listen address.
struct Door {
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor;
  std::unique_ptr<net::Listener> listener;
  bool is_unix = false;
};

class RunningServer final : public Server {
 public:
  RunningServer(const Settings& settings, net::Descriptor exchange_dir)
      : settings_(settings), backend_(settings, std::move(exchange_dir)) {
    SampleLoad(backend_, *metrics_);
    AddMethods(backend_, *metrics_, service_);
  }

  // The doors stay open during the drain, so that a probe can connect and hear NOT_SERVING.
  ~RunningServer() override {
    if (server_ == nullptr) return;
    backend_.roster.Drain(Clock::now() + std::chrono::seconds(settings_.drain_seconds));
    doors_.clear();
    server_->Shutdown(std::chrono::system_clock::now() + kLastWrites);
    service_.Stop();
  }

  absl::Status ServeMetrics() {
    std::string& address = settings_.metrics_listen;
    if (address == "off") return absl::OkStatus();
    PARTITIOND_ASSIGN_OR_RETURN(exporter_,
                                Exporter::Start(address, settings_.socket_mode, metrics_));
    address = net::WithPort(address, exporter_->port());
    return absl::OkStatus();
  }

  absl::Status ServeApi() {
    grpc::ServerBuilder builder;
    ConfigureTransport(settings_, builder);
    for (std::string& address : settings_.listen)
      PARTITIOND_RETURN_IF_ERROR(AddDoor(address, builder));
    server_ = service_.Start(builder);
    if (server_ == nullptr) return absl::InternalError("gRPC did not start");
    for (const Door& door : doors_) {
      door.listener->Start(SOCK_NONBLOCK | SOCK_CLOEXEC,
                           [this, &door](net::Descriptor peer) { Admit(std::move(peer), door); });
    }
    return absl::OkStatus();
  }

  const std::vector<std::string>& addresses() const override { return settings_.listen; }
  const std::string& metrics_address() const override { return settings_.metrics_listen; }

 private:
  absl::Status AddDoor(std::string& address, grpc::ServerBuilder& builder) {
    std::shared_ptr<grpc::ServerCredentials> credentials = grpc::InsecureServerCredentials();
    if (!settings_.tls.cert.empty() && !net::IsUnix(address)) {
      PARTITIOND_ASSIGN_OR_RETURN(credentials, TlsCredentials(settings_.tls));
    }
    auto listener = net::Listener::Open(address, settings_.socket_mode);
    if (!listener.ok()) {
      return absl::UnavailableError(fmt::format("cannot listen on {} (--listen): {}",
                                                Quoted(address),
                                                std::string(listener.status().message())));
    }
    address = net::WithPort(address, (*listener)->port());
    using Type = grpc::ServerBuilder::experimental_type::ExternalConnectionType;
    doors_.push_back(
        {builder.experimental().AddExternalConnectionAcceptor(Type::FROM_FD, credentials),
         *std::move(listener), net::IsUnix(address)});
    return absl::OkStatus();
  }

  // At most once in ten seconds.
  void Warn(std::string_view message) {
    const Clock::time_point now = Clock::now();
    if (now < next_warning_.load()) return;
    next_warning_ = now + std::chrono::seconds(10);
    spdlog::warn("{}", message);
  }

  void Admit(net::Descriptor peer, const Door& door) {
    // gRPC does not say when it closes a connection, but the kernel gives out the lowest free
    // descriptor, so a high one means that all below it are open.
    const unsigned reserved = door.is_unix ? kKeptForUnixSockets : 0;
    if (std::cmp_greater_equal(peer.get(),
                               settings_.max_connections + kOwnDescriptors + reserved)) {
      return Warn(fmt::format("closing new connections: {} are open (--max-connections)",
                              settings_.max_connections));
    }
    if (door.is_unix) EnlargeSendBuffer(peer);
    connections_.Add(peer.get());
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
    connection.fd = peer.Release();
    door.acceptor->HandleNewConnection(&connection);
  }

  Settings settings_;
  std::shared_ptr<Metrics> metrics_ = std::make_shared<Metrics>();
  Backend backend_;
  RawService service_;
  std::atomic<Clock::time_point> next_warning_;
  std::vector<Door> doors_;
  std::unique_ptr<Exporter> exporter_;
  std::unique_ptr<grpc::Server> server_;
  net::Connections connections_;
  // gRPC's own quota resets silent calls far more slowly than a client can open them.
  Backstop backstop_{settings_, [this] {
                       Warn("closing all connections: the process is past its memory budgets");
                       connections_.HangUp();
                     }};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const Settings& settings) {
  // Never released: gRPC's own shutdown can wait ten seconds for a poller that has nothing to do.
  grpc_init();
  if (!settings.scratch_dir.empty())
    PARTITIOND_RETURN_IF_ERROR(PrepareScratchDirectory(settings.scratch_dir));
  net::Descriptor exchange_dir;
  if (!settings.exchange_dir.empty()) {
    PARTITIOND_ASSIGN_OR_RETURN(exchange_dir, wire::OpenExchangeDirectory(settings.exchange_dir));
  }
  auto server = std::make_unique<RunningServer>(settings, std::move(exchange_dir));
  PARTITIOND_RETURN_IF_ERROR(server->ServeMetrics());
  PARTITIOND_RETURN_IF_ERROR(server->ServeApi());
  return server;
}

}  // namespace partitiond::server
