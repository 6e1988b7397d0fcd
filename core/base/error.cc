#include "partitiond/base/error.h"

#include <absl/strings/cord.h>
#include <fmt/format.h>

#include <utility>

namespace partitiond {
namespace {

constexpr const char* kReasonKey = "partitiond/reason";
constexpr const char* kCauseKey = "partitiond/cause";
constexpr const char* kFieldKey = "partitiond/field";
constexpr const char* kRowKey = "partitiond/row";
constexpr const char* kLimitKey = "partitiond/limit";

absl::StatusCode CodeOf(Reason reason) {
  switch (reason) {
    case Reason::kUnwritableSpec:
    case Reason::kExchangeFailed:
      return absl::StatusCode::kFailedPrecondition;
    case Reason::kLimitExceeded:
      return absl::StatusCode::kResourceExhausted;
    case Reason::kOverloaded:
      return absl::StatusCode::kUnavailable;
    default:
      return absl::StatusCode::kInvalidArgument;
  }
}

std::string MessageOf(const Fault& fault) {
  std::string place;
  if (fault.row) place = fmt::format("row {}", *fault.row);
  if (!fault.field.empty()) {
    place += fmt::format("{}column {}", place.empty() ? "" : ", ", Quoted(fault.field));
  }
  return place.empty() ? fault.cause : fmt::format("{}: {}", place, fault.cause);
}

}  // namespace

absl::Status Error(const Fault& fault) {
  absl::Status status(CodeOf(fault.reason), MessageOf(fault));
  const auto attach = [&](const char* key, const std::string& text) {
    status.SetPayload(key, absl::Cord(text));
  };
  attach(kReasonKey, std::to_string(static_cast<int>(fault.reason)));
  attach(kCauseKey, fault.cause);
  attach(kFieldKey, fault.field);
  attach(kLimitKey, fault.limit);
  if (fault.row) attach(kRowKey, std::to_string(*fault.row));
  return status;
}

absl::Status Error(Reason reason, std::string cause, std::string field) {
  return Error({.reason = reason, .cause = std::move(cause), .field = std::move(field)});
}

absl::Status LimitError(std::string_view what, std::uint64_t allowed, std::string_view limit) {
  return Error({.reason = Reason::kLimitExceeded,
                .cause = fmt::format("{} is over the limit of {} (--{})", what, allowed, limit),
                .limit = std::string(limit)});
}

std::optional<Fault> FaultOf(const absl::Status& status) {
  const auto payload = [&](const char* key) {
    return std::string(status.GetPayload(key).value_or(absl::Cord()));
  };
  if (payload(kReasonKey).empty()) return std::nullopt;
  Fault fault{.reason = static_cast<Reason>(std::stoi(payload(kReasonKey))),
              .cause = payload(kCauseKey),
              .field = payload(kFieldKey),
              .limit = payload(kLimitKey)};
  if (!payload(kRowKey).empty()) fault.row = std::stoul(payload(kRowKey));
  return fault;
}

std::string Quoted(std::string_view text) {
  constexpr std::size_t kMaxBytes = 80;
  std::size_t kept = std::min(text.size(), kMaxBytes);
  while (kept > 0 && kept < text.size() && (text[kept] & 0xc0) == 0x80) --kept;
  return fmt::format("{:?}{}", text.substr(0, kept), kept < text.size() ? "..." : "");
}

}  // namespace partitiond
