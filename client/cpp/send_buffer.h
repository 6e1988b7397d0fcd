#pragma once

#include <string_view>

// The library's own.
namespace partitiond::client {

// Lets this process's connections to the Unix socket at `path` take a batch in one write, as far as
// net.core.wmem_max allows. By default one takes about 200 KiB, and then waits for its reader.
// gRPC has no public setting for this and does not show its sockets, so they are found by peer.
void EnlargeSendBuffers(std::string_view path);

}  // namespace partitiond::client
