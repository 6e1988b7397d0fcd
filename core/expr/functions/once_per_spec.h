#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <utility>

#include "partitiond/expr/call.h"

namespace partitiond::expr {

// What all calls in the spec share under `key`. The first of them gets it from `make`, which gives
// a shared pointer or an error.
template <class T, class Make>
absl::StatusOr<std::shared_ptr<const T>> OncePerSpec(Call& call, const std::string& key,
                                                     const Make& make) {
  std::shared_ptr<const void>& shared = call.Shared(key);
  if (shared == nullptr) {
    absl::StatusOr<std::shared_ptr<const T>> made = make();
    if (!made.ok()) return made;
    shared = *std::move(made);
  }
  return std::static_pointer_cast<const T>(shared);
}

}  // namespace partitiond::expr
