#include "partitiond/client/client.h"

#include <fmt/core.h>
#include <google/protobuf/wrappers.pb.h>
#include <sys/un.h>

#include <charconv>
#include <cstdint>
#include <string_view>
#include <utility>

#include "partitiond/base/error.h"
#include "partitiond/client/channel.h"

namespace partitiond::client {
namespace {

std::string Method(const char* name) {
  return fmt::format("/partitiond.v1.PartitionService/{}", name);
}

// gRPC would take anything else for a host name and look it up.
absl::Status CheckAddress(std::string_view address) {
  const auto refuse = [&](std::string_view why) {
    return Error(Reason::kInvalidRequest, fmt::format("the address {} {}", Quoted(address), why));
  };
  const std::size_t colon = address.starts_with("unix:") ? address.find(':') : address.rfind(':');
  const std::string_view host = address.substr(0, colon);
  const std::string_view rest = colon == std::string_view::npos ? "" : address.substr(colon + 1);
  if (host == "unix" && !rest.empty()) {
    return rest.size() < sizeof(sockaddr_un::sun_path) ? absl::OkStatus()
                                                       : refuse("is too long for a socket's path");
  }
  std::uint16_t port = 0;
  const char* end = rest.data() + rest.size();
  if (std::from_chars(rest.data(), end, port).ptr != end || port == 0 || host.empty() ||
      host.find_first_of("/ ") != std::string_view::npos) {
    return refuse("is neither HOST:PORT nor unix:PATH");
  }
  return absl::OkStatus();
}

template <class Request>
WireMessage EncodeHead(const v1::Spec& spec, const v1::PartitionOptions& options) {
  WireMessage request;
  request.AddMessage(Request::kSpecFieldNumber, WireMessage(spec));
  request.AddMessage(Request::kOptionsFieldNumber, WireMessage(options));
  return request;
}

}  // namespace

PartitionStream::PartitionStream(std::unique_ptr<ChannelStream> stream)
    : stream_(std::move(stream)) {}
PartitionStream::PartitionStream(PartitionStream&&) noexcept = default;
PartitionStream& PartitionStream::operator=(PartitionStream&&) noexcept = default;
PartitionStream::~PartitionStream() = default;

absl::Status PartitionStream::Send(const Batch& batch) {
  WireMessage request;
  request.AddMessage(v1::PartitionStreamRequest::kBatchFieldNumber, EncodeBatch(batch));
  PARTITIOND_RETURN_IF_ERROR(stream_->Write(request));
  ++unanswered_;
  return absl::OkStatus();
}

absl::StatusOr<v1::PartitionResult> PartitionStream::Receive() {
  if (unanswered_ == 0) return Error(Reason::kInvalidRequest, "no batch awaits an answer");
  v1::PartitionStreamResponse response;
  PARTITIOND_RETURN_IF_ERROR(stream_->Read(response));
  --unanswered_;
  return std::move(*response.mutable_result());
}

absl::Status PartitionStream::Finish() {
  PARTITIOND_RETURN_IF_ERROR(stream_->Finish());
  if (unanswered_ == 0) return absl::OkStatus();
  return Error(Reason::kInvalidRequest, "the stream ended before every answer was received");
}

absl::StatusOr<Client> Client::Connect(const std::string& address, const ClientOptions& options) {
  PARTITIOND_RETURN_IF_ERROR(CheckAddress(address));
  return Client(Channel::Open(address, options));
}

absl::StatusOr<bool> Client::Health() const {
  // These have the wire format of grpc.health.v1's request and response.
  const google::protobuf::StringValue whole_server;
  google::protobuf::Int32Value status;
  constexpr int kServing = 1;
  PARTITIOND_RETURN_IF_ERROR(
      channel_->Call("/grpc.health.v1.Health/Check", WireMessage(whole_server), status));
  return status.value() == kServing;
}

absl::StatusOr<v1::Description> Client::Describe(const v1::Spec& spec) const {
  WireMessage request;
  request.AddMessage(v1::DescribeRequest::kSpecFieldNumber, WireMessage(spec));
  v1::DescribeResponse response;
  PARTITIOND_RETURN_IF_ERROR(channel_->Call(Method("Describe"), request, response));
  return std::move(*response.mutable_description());
}

absl::StatusOr<v1::PartitionResult> Client::Partition(const v1::Spec& spec, const Batch& batch,
                                                      const v1::PartitionOptions& options) const {
  WireMessage request = EncodeHead<v1::PartitionRequest>(spec, options);
  request.AddMessage(v1::PartitionRequest::kBatchFieldNumber, EncodeBatch(batch));
  v1::PartitionResponse response;
  PARTITIOND_RETURN_IF_ERROR(channel_->Call(Method("Partition"), request, response));
  return std::move(*response.mutable_result());
}

absl::StatusOr<PartitionStream> Client::OpenStream(const v1::Spec& spec,
                                                   const v1::PartitionOptions& options) const {
  auto stream = channel_->OpenStream(Method("PartitionStream"));
  PARTITIOND_RETURN_IF_ERROR(stream->Write(EncodeHead<v1::PartitionStreamRequest>(spec, options)));
  return PartitionStream(std::move(stream));
}

}  // namespace partitiond::client
