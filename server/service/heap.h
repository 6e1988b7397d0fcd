#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <thread>

#include "partitiond/handler/handler.h"

namespace partitiond::server {

// Makes malloc keep freed blocks for the next batch, which would otherwise fault them back in. Call
// it before any thread is started.
void TuneAllocator();

// Returns kept blocks to the kernel when they would take the process past its budgets. Thread-safe.
class HeapTrimmer {
 public:
  explicit HeapTrimmer(const Handler& handler);

  // To be called before each large allocation.
  void TrimIfNeeded();

 private:
  // Resident memory that the working budget does not account for.
  std::size_t Unmetered() const;

  const Handler& handler_;
  const std::size_t allowance_;
  std::atomic<std::size_t> threshold_ = allowance_;
  std::atomic<std::chrono::steady_clock::time_point> next_look_;
};

// Watches for memory that no budget sees, such as that of calls which are opened and left silent.
// While the process holds far more than its budgets, `relieve` is called from another thread.
class Backstop {
 public:
  Backstop(const Settings& settings, std::function<void()> relieve);

 private:
  std::jthread thread_;
};

}  // namespace partitiond::server
