#include "partitiond/client/send_buffer.h"

#include <absl/strings/numbers.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>
#include <filesystem>
#include <system_error>

namespace partitiond::client {
namespace {

bool IsConnectedTo(int descriptor, std::string_view path) {
  sockaddr_un peer{};
  socklen_t size = sizeof(peer);
  return getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &size) == 0 &&
         peer.sun_family == AF_UNIX &&
         path == std::string_view(peer.sun_path, strnlen(peer.sun_path, sizeof(peer.sun_path)));
}

}  // namespace

void EnlargeSendBuffers(std::string_view path) {
  constexpr int kBytes = 2 << 20;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error), end; entry != end;
       entry.increment(error)) {
    int descriptor = -1;
    if (absl::SimpleAtoi(entry->path().filename().string(), &descriptor) &&
        IsConnectedTo(descriptor, path)) {
      setsockopt(descriptor, SOL_SOCKET, SO_SNDBUF, &kBytes, sizeof(kBytes));
    }
  }
}

}  // namespace partitiond::client
