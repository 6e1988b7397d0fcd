#pragma once

#include <absl/status/statusor.h>
#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "partitiond/net/descriptor.h"

namespace partitiond::net {

// Sole ownership of one address, and a thread that accepts its connections.
//
// gRPC's own listener takes over another server's Unix socket, cannot set a socket's mode or cap
// connections, and stops for good the first time that it runs out of descriptors.
class Listener {
 public:
  // `socket_mode` applies to a Unix socket. An error's message is the cause alone.
  static absl::StatusOr<std::unique_ptr<Listener>> Open(const std::string& address,
                                                        mode_t socket_mode);
  ~Listener();

  // Hands over connections one at a time, with accept4's `flags`. Call it once.
  void Start(int flags, std::function<void(Descriptor)> take);

  // The TCP port, or 0 on a Unix socket.
  int port() const { return port_; }

 private:
  Listener() = default;
  absl::Status OpenUnix(const std::string& path, mode_t mode);
  absl::Status OpenTcp(const std::string& address);

  Descriptor lock_;
  std::string socket_path_;
  int port_ = 0;
  std::vector<Descriptor> sockets_;  // a name can have several addresses
  std::jthread thread_;
};

}  // namespace partitiond::net
