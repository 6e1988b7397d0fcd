#pragma once

#include <sys/types.h>

#include <mutex>
#include <unordered_map>

namespace partitiond::net {

// Remembers sockets that another owner will close without saying so. Thread-safe.
class Connections {
 public:
  void Add(int socket);

  // Ends those that are still open. Their owner sees its peers hang up.
  void HangUp();

 private:
  std::mutex mutex_;
  // By descriptor. The inode shows whether one has since been given to something else.
  std::unordered_map<int, ino_t> inodes_;
};

}  // namespace partitiond::net
