#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/zero_copy_stream.h>

#include <cstddef>
#include <optional>

namespace partitiond::server {

// Bounds on the bytes that parsing a message takes outside its arena. That is the contents of its
// strings, and its unknown fields, which can take forty times their size on the wire.
struct ParseCost {
  std::size_t kept = 0;     // for as long as the message lives
  std::size_t passing = 0;  // more, until it is parsed
};

// Reads tags and lengths only. Returns nothing if they are damaged or nest too deeply.
std::optional<ParseCost> CostOfParsing(google::protobuf::io::ZeroCopyInputStream& bytes,
                                       const google::protobuf::Descriptor& type);

}  // namespace partitiond::server
