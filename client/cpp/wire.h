#pragma once

#include <absl/status/status.h>
#include <google/protobuf/message_lite.h>

#include <cstddef>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "partitiond/client/batch.h"

// The library's own: requests as they go on the wire, and errors as they come off it.
namespace partitiond::client {

// A serialized message in pieces, so that large buffers reach the socket without being copied.
class WireMessage {
 public:
  using Borrowed = std::span<const std::byte>;
  using Piece = std::variant<std::string, Borrowed>;

  WireMessage() = default;
  // Starts with the fields that are set in `head`.
  explicit WireMessage(const google::protobuf::MessageLite& head);

  void AddFields(const google::protobuf::MessageLite& fields);
  void AddBytes(int field_number, Borrowed bytes);
  void AddMessage(int field_number, WireMessage message);

  const std::vector<Piece>& pieces() const { return pieces_; }
  std::size_t size() const { return size_; }
  // A copy that borrows nothing.
  WireMessage Owned() const;
  // The same bytes, all borrowed from this message.
  WireMessage Lent() const;

 private:
  void AddHeader(int field_number, std::size_t length);
  void Append(Piece piece);

  std::vector<Piece> pieces_;
  std::size_t size_ = 0;
};

// What an exchange file is to hold, end to end.
struct FileContent {
  std::vector<WireMessage::Borrowed> buffers;
  std::size_t size = 0;
};

// A `v1::Batch`. Given a `file`, it puts the buffers there and refers to them.
WireMessage EncodeBatch(const Batch& batch, FileContent* file = nullptr);

// A call's outcome, with the fault that `details`, a serialized `google.rpc.Status`, describes.
absl::Status DecodeStatus(absl::StatusCode code, const std::string& message,
                          const std::string& details);

}  // namespace partitiond::client
