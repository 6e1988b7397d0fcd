#include "partitiond/net/listener.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <system_error>

#include "partitiond/net/address.h"

namespace partitiond::net {
namespace {

absl::Status SystemError() {
  return absl::UnavailableError(std::generic_category().message(errno));
}

Descriptor NewSocket(int family) {
  return Descriptor(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

void SetOption(const Descriptor& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof(value));
}

in_port_t& PortIn(sockaddr& address) {
  return address.sa_family == AF_INET ? reinterpret_cast<sockaddr_in&>(address).sin_port
                                      : reinterpret_cast<sockaddr_in6&>(address).sin6_port;
}

// A hosts file can list one address twice.
bool IsRepeat(const addrinfo* first, const addrinfo* place) {
  for (; first != place; first = first->ai_next) {
    if (first->ai_addrlen == place->ai_addrlen &&
        std::memcmp(first->ai_addr, place->ai_addr, place->ai_addrlen) == 0) {
      return true;
    }
  }
  return false;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Open(const std::string& address,
                                                         mode_t socket_mode) {
  std::unique_ptr<Listener> listener(new Listener);
  absl::Status status = IsUnix(address)
                            ? listener->OpenUnix(address.substr(kUnixPrefix.size()), socket_mode)
                            : listener->OpenTcp(address);
  if (!status.ok()) return status;
  return listener;
}

Listener::~Listener() {
  thread_.request_stop();
  for (const Descriptor& socket : sockets_) shutdown(socket.get(), SHUT_RDWR);  // wakes the thread
  // The lock file stays: if it went, two servers could each lock a file of that name.
  if (!socket_path_.empty()) unlink(socket_path_.c_str());
}

absl::Status Listener::OpenUnix(const std::string& path, mode_t mode) {
  sockaddr_un place{.sun_family = AF_UNIX};
  if (path.size() >= sizeof(place.sun_path)) {
    return absl::UnavailableError("a socket's path can have at most 107 bytes");
  }
  path.copy(place.sun_path, path.size());
  const auto* address = reinterpret_cast<const sockaddr*>(&place);

  lock_ = Descriptor(open((path + ".lock").c_str(),
                          O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, mode & 0666));
  if (!lock_.valid()) return SystemError();
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
    return errno == EWOULDBLOCK ? absl::UnavailableError("it is in use by another partitiond")
                                : SystemError();
  }
  if (struct stat found{}; lstat(path.c_str(), &found) == 0) {
    if (!S_ISSOCK(found.st_mode)) return absl::UnavailableError("it exists and is not a socket");
    // A server that was killed leaves its socket behind, with nothing listening.
    const Descriptor probe = NewSocket(AF_UNIX);
    if (connect(probe.get(), address, sizeof(place)) != 0 && errno == ECONNREFUSED) {
      unlink(path.c_str());
    }
  }
  const Descriptor& socket = sockets_.emplace_back(NewSocket(AF_UNIX));
  if (bind(socket.get(), address, sizeof(place)) != 0) return SystemError();
  socket_path_ = path;
  // Nobody can connect before listen(), so the mode that the umask gave is never in force.
  if (chmod(path.c_str(), mode) != 0 || listen(socket.get(), SOMAXCONN) != 0) return SystemError();
  return absl::OkStatus();
}

absl::Status Listener::OpenTcp(const std::string& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error =
          getaddrinfo(HostOf(address).c_str(), PortOf(address).c_str(), &hints, &first)) {
    return absl::UnavailableError(gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  for (addrinfo* place = first; place != nullptr; place = place->ai_next) {
    if (port_ != 0) PortIn(*place->ai_addr) = htons(port_);
    if (IsRepeat(first, place)) continue;
    Descriptor socket = NewSocket(place->ai_family);
    if (!socket.valid()) continue;
    SetOption(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    SetOption(socket, IPPROTO_TCP, TCP_NODELAY, 1);  // connections inherit it
    if (place->ai_family == AF_INET6) SetOption(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (bind(socket.get(), place->ai_addr, place->ai_addrlen) != 0) {
      if (errno == EADDRNOTAVAIL) continue;  // such as localhost's ::1 where IPv6 is off
      return SystemError();
    }
    if (listen(socket.get(), SOMAXCONN) != 0 ||
        getsockname(socket.get(), place->ai_addr, &place->ai_addrlen) != 0) {
      return SystemError();
    }
    port_ = ntohs(PortIn(*place->ai_addr));
    sockets_.push_back(std::move(socket));
  }
  if (sockets_.empty()) return absl::UnavailableError("this machine has no such address");
  return absl::OkStatus();
}

void Listener::Start(int flags, std::function<void(Descriptor)> take) {
  thread_ = std::jthread([this, flags, take = std::move(take)](const std::stop_token& stop) {
    std::vector<pollfd> watched;
    watched.reserve(sockets_.size());
    for (const Descriptor& socket : sockets_) watched.push_back({socket.get(), POLLIN});
    while (!stop.stop_requested()) {
      poll(watched.data(), watched.size(), /*timeout=*/-1);
      for (const Descriptor& socket : sockets_) {
        if (Descriptor peer(accept4(socket.get(), nullptr, nullptr, flags)); peer.valid()) {
          take(std::move(peer));
        } else if (errno != EAGAIN) {
          std::this_thread::sleep_for(std::chrono::milliseconds(10));  // out of descriptors
        }
      }
    }
  });
}

}  // namespace partitiond::net
