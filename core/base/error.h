#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace partitiond {

// Why a call failed. Each reason has one status code.
enum class Reason : std::uint8_t {
  kInvalidRequest,
  kInvalidSpec,
  kUnwritableSpec,
  kMalformedBatch,
  kMissingColumn,
  kTypeMismatch,
  kBadRow,
  kLimitExceeded,
  kOverloaded,
  kInvalidFilter,
  kExchangeFailed,
};

// What a failure is about. No part of it ever quotes a row's values.
struct Fault {
  Reason reason = Reason::kInvalidRequest;
  std::string cause;
  std::string field;  // a dotted column name, or empty
  std::optional<std::uint32_t> row;
  std::string limit;  // a limit's name, such as "max-rows", or empty
};

// A status whose message names the row, the field and the cause, and which carries `fault`.
absl::Status Error(const Fault& fault);
absl::Status Error(Reason reason, std::string cause, std::string field = {});

// "`what` is over the limit of `allowed` (--`limit`)".
absl::Status LimitError(std::string_view what, std::uint64_t allowed, std::string_view limit);

// The fault that a status made above carries.
std::optional<Fault> FaultOf(const absl::Status& status);

// A user's text in double quotes for a message: cut short, valid UTF-8, free of control characters.
std::string Quoted(std::string_view text);

}  // namespace partitiond

#define PARTITIOND_PASTE_TOKENS(a, b) a##b
#define PARTITIOND_PASTE(a, b) PARTITIOND_PASTE_TOKENS(a, b)

#define PARTITIOND_RETURN_IF_ERROR(...) \
  PARTITIOND_RETURN_IF_ERROR_AS(PARTITIOND_PASTE(failure_, __COUNTER__), __VA_ARGS__)
#define PARTITIOND_RETURN_IF_ERROR_AS(failure, ...)                          \
  do {                                                                       \
    if (absl::Status failure = (__VA_ARGS__); !failure.ok()) return failure; \
  } while (false)

// Declares or assigns `target` from a StatusOr, or returns its error.
#define PARTITIOND_ASSIGN_OR_RETURN(target, ...) \
  PARTITIOND_ASSIGN_OR_RETURN_AS(PARTITIOND_PASTE(outcome_, __COUNTER__), target, __VA_ARGS__)
#define PARTITIOND_ASSIGN_OR_RETURN_AS(outcome, target, ...) \
  auto outcome = (__VA_ARGS__);                              \
  if (!outcome.ok()) return std::move(outcome).status();     \
  target = *std::move(outcome)
