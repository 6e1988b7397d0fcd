#pragma once

#include <absl/status/statusor.h>
#include <google/protobuf/arena.h>
#include <google/protobuf/message.h>

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <variant>

#include "partitiond/base/error.h"
#include "partitiond/handler/handler.h"
#include "partitiond/v1/result.pb.h"
#include "partitiond/v1/spec.pb.h"

namespace partitiond::server {

// One request and its reply: the steps that all methods share. It lives inside a WorkScope, which
// it charges for its messages, so any step can throw WorkStopped.
class Exchange {
 public:
  Exchange(const Settings& settings, const IndexRoom& index_room, PlanCache& plans,
           const Request& request, Outcome& outcome);

  const Settings& settings() const { return settings_; }
  const Limits& limits() const { return settings_.limits; }
  const IndexRoom& index_room() const { return index_room_; }

  // An empty message that lives as long as the exchange.
  template <class Message>
  Message& New() {
    return *google::protobuf::Arena::CreateMessage<Message>(&arena_);
  }

  template <class Message>
  absl::StatusOr<const Message*> Parse() {
    auto& message = New<Message>();
    PARTITIOND_RETURN_IF_ERROR(ParseInto(message));
    return &message;
  }

  absl::StatusOr<std::shared_ptr<const Plan>> PlanFor(const v1::Spec& spec);
  absl::StatusOr<std::shared_ptr<const Plan>> PlanFor(const Spec& spec);

  absl::Status Reply(const google::protobuf::MessageLite& message);
  // Writes `result` to `slot`, which is within `message`, and replies with that.
  absl::Status ReplyWithResult(const Plan& plan, const PartitionResult& result, bool packed,
                               std::variant<v1::PartitionResult*, v1::Evaluation*> slot,
                               const google::protobuf::MessageLite& message);

 private:
  absl::Status CheckReplySize(std::size_t bytes) const;
  absl::Status ParseInto(google::protobuf::Message& message);

  const Settings& settings_;
  const IndexRoom& index_room_;
  PlanCache& plans_;
  const Request& request_;
  Outcome& outcome_;

  std::optional<Reservation> request_heap_;
  alignas(std::max_align_t) std::array<char, 4096> first_block_;
  google::protobuf::Arena arena_;
};

}  // namespace partitiond::server
