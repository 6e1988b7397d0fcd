#include "partitiond/base/work.h"

#include <fmt/core.h>

#include "partitiond/base/error.h"

namespace partitiond {
namespace {

thread_local WorkScope* current_scope = nullptr;

}  // namespace

MemoryBudget::MemoryBudget(std::size_t limit, std::string limit_name,
                           std::shared_ptr<MemoryBudget> parent)
    : limit_(limit), limit_name_(std::move(limit_name)), parent_(std::move(parent)) {}

bool MemoryBudget::TryTake(std::size_t bytes) {
  std::size_t before = used();
  do {
    if (bytes > limit_ - before) return false;
  } while (!used_.compare_exchange_weak(before, before + bytes, std::memory_order_relaxed));
  return true;
}

absl::Status MemoryBudget::Charge(std::size_t bytes, std::string_view what) {
  if (!TryTake(bytes)) return LimitError(fmt::format("{}, in bytes,", what), limit_, limit_name_);
  absl::Status status = parent_ == nullptr ? absl::OkStatus() : parent_->Charge(bytes);
  if (status.ok()) return status;
  used_.fetch_sub(bytes, std::memory_order_relaxed);
  if (parent_->parent_ != nullptr) return status;
  return Error({.reason = Reason::kOverloaded,
                .cause = fmt::format("other work holds the {} bytes of shared memory (--{})",
                                     parent_->limit_, parent_->limit_name_),
                .limit = parent_->limit_name_});
}

void MemoryBudget::Release(std::size_t bytes) {
  used_.fetch_sub(bytes, std::memory_order_relaxed);
  if (parent_ != nullptr) parent_->Release(bytes);
}

void MemoryBudget::Detach() {
  if (parent_ != nullptr) std::exchange(parent_, nullptr)->Release(used());
}

WorkScope::WorkScope(std::shared_ptr<MemoryBudget> budget,
                     std::function<absl::Status()> interruption)
    : budget_(std::move(budget)),
      interruption_(std::move(interruption)),
      outer_(std::exchange(current_scope, this)) {}

WorkScope::~WorkScope() { current_scope = outer_; }

std::shared_ptr<MemoryBudget> WorkScope::CurrentBudget() {
  return current_scope == nullptr ? nullptr : current_scope->budget_;
}

void WorkScope::Checkpoint() {
  const WorkScope* scope = current_scope;
  while (scope != nullptr && !scope->interruption_) scope = scope->outer_;
  if (scope == nullptr) return;
  if (absl::Status status = scope->interruption_(); !status.ok()) {
    throw WorkStopped(std::move(status));
  }
}

Reservation::Reservation(std::size_t bytes) : budget_(WorkScope::CurrentBudget()), bytes_(bytes) {
  if (budget_ == nullptr) return;
  if (absl::Status status = budget_->Charge(bytes); !status.ok()) {
    throw WorkStopped(std::move(status));
  }
}

Reservation::~Reservation() {
  if (budget_ != nullptr) budget_->Release(bytes_);
}

}  // namespace partitiond
