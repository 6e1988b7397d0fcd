#include "partitiond/telemetry/exporter.h"

#include <fmt/core.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <array>
#include <exception>
#include <string_view>
#include <thread>
#include <utility>

#include "partitiond/base/error.h"
#include "partitiond/net/address.h"
#include "partitiond/net/listener.h"

namespace partitiond::server {
namespace {

class TcpExporter final : public Exporter {
 public:
  TcpExporter(const std::string& address, const std::shared_ptr<prometheus::Collectable>& metrics)
      : metrics_(metrics), exposer_(std::make_unique<prometheus::Exposer>(address)) {
    exposer_->RegisterCollectable(metrics_);
  }

  // The web server takes up to two seconds to notice that it should stop, and no exit needs to
  // wait.
  ~TcpExporter() override {
    exposer_->RemoveCollectable(metrics_);
    std::thread([stopping = std::move(exposer_)] {}).detach();
  }

  int port() const override { return exposer_->GetListeningPorts().front(); }

 private:
  std::weak_ptr<prometheus::Collectable> metrics_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

// Debian builds prometheus-cpp's web server without Unix sockets. This answers one scrape at a
// time, whatever path it asks for.
class UnixExporter final : public Exporter {
 public:
  UnixExporter(std::unique_ptr<net::Listener> listener,
               std::shared_ptr<prometheus::Collectable> metrics)
      : metrics_(std::move(metrics)), listener_(std::move(listener)) {
    listener_->Start(SOCK_CLOEXEC, [this](net::Descriptor peer) { Answer(peer); });
  }

  int port() const override { return 0; }

 private:
  void Answer(const net::Descriptor& peer) const {
    const timeval patience{.tv_sec = 1};
    setsockopt(peer.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    setsockopt(peer.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
    std::array<char, 8192> head{};
    for (std::size_t size = 0; !std::string_view(head.data(), size).ends_with("\r\n\r\n");) {
      const ssize_t more = recv(peer.get(), head.data() + size, head.size() - size, 0);
      if (more <= 0) return;
      size += more;
    }
    const std::string page = prometheus::TextSerializer().Serialize(metrics_->Collect());
    const std::string reply = fmt::format(
        "HTTP/1.0 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\n"
        "Content-Length: {}\r\n\r\n{}",
        page.size(), page);
    send(peer.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
  }

  std::shared_ptr<prometheus::Collectable> metrics_;
  std::unique_ptr<net::Listener> listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Exporter>> Exporter::Start(
    const std::string& address, unsigned socket_mode,
    const std::shared_ptr<prometheus::Collectable>& metrics) {
  std::string cause = "it is in use or not available here";
  if (net::IsUnix(address)) {
    auto listener = net::Listener::Open(address, socket_mode);
    if (listener.ok()) return std::make_unique<UnixExporter>(*std::move(listener), metrics);
    cause = std::string(listener.status().message());
  } else {
    try {
      return std::make_unique<TcpExporter>(address, metrics);
    } catch (const std::exception& error) {
      spdlog::debug("metrics: {}", error.what());
    }
  }
  return absl::UnavailableError(
      fmt::format("cannot serve metrics on {} (--metrics-listen): {}", Quoted(address), cause));
}

}  // namespace partitiond::server
