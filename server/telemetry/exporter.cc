#include "partitiond/telemetry/exporter.h"

#include <fmt/core.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <exception>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

#include "partitiond/base/error.h"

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

class Socket {
 public:
  explicit Socket(int descriptor = socket(AF_UNIX, SOCK_STREAM, 0)) : descriptor_(descriptor) {}
  ~Socket() { close(descriptor_); }
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;

  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

// Debian builds prometheus-cpp's web server without Unix sockets. This answers one scrape at a
// time, whatever path it asks for.
class UnixExporter final : public Exporter {
 public:
  UnixExporter(std::string path, std::shared_ptr<prometheus::Collectable> metrics)
      : path_(std::move(path)), metrics_(std::move(metrics)) {
    sockaddr_un place{.sun_family = AF_UNIX};
    if (path_.size() >= sizeof(place.sun_path)) throw std::length_error("socket path");
    path_.copy(place.sun_path, path_.size());
    const auto* address = reinterpret_cast<const sockaddr*>(&place);
    // A server that was killed leaves its socket behind, with nothing listening.
    if (std::filesystem::is_socket(path_) && connect(Socket().get(), address, sizeof(place)) != 0) {
      std::filesystem::remove(path_);
    }
    if (bind(listener_.get(), address, sizeof(place)) != 0 ||
        listen(listener_.get(), SOMAXCONN) != 0) {
      throw std::system_error(errno, std::generic_category());
    }
    thread_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        if (const Socket peer(accept(listener_.get(), nullptr, nullptr)); peer.get() >= 0) {
          Answer(peer);
        } else {
          std::this_thread::sleep_for(std::chrono::milliseconds(10));  // out of descriptors
        }
      }
    });
  }

  ~UnixExporter() override {
    thread_.request_stop();
    shutdown(listener_.get(), SHUT_RDWR);
    unlink(path_.c_str());
  }

  int port() const override { return 0; }

 private:
  void Answer(const Socket& peer) const {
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

  std::string path_;
  std::shared_ptr<prometheus::Collectable> metrics_;
  Socket listener_;
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Exporter>> Exporter::Start(
    const std::string& address, const std::shared_ptr<prometheus::Collectable>& metrics) {
  constexpr std::string_view kUnix = "unix:";
  try {
    if (!address.starts_with(kUnix)) return std::make_unique<TcpExporter>(address, metrics);
    return std::make_unique<UnixExporter>(address.substr(kUnix.size()), metrics);
  } catch (const std::exception&) {
    return absl::UnavailableError(fmt::format(
        "cannot serve metrics on {} (--metrics-listen): it is in use or not available here",
        Quoted(address)));
  }
}

}  // namespace partitiond::server
