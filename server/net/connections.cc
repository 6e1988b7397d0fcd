#include "partitiond/net/connections.h"

#include <sys/socket.h>
#include <sys/stat.h>

namespace partitiond::net {
namespace {

// 0 if the descriptor is closed.
ino_t InodeOf(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

}  // namespace

void Connections::Add(int socket) {
  const std::scoped_lock lock(mutex_);
  inodes_[socket] = InodeOf(socket);
}

void Connections::HangUp() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [socket, inode] : inodes_) {
    if (InodeOf(socket) == inode) shutdown(socket, SHUT_RDWR);
  }
  inodes_.clear();
}

}  // namespace partitiond::net
