#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace partitiond::server {

// A fixed number of threads behind a bounded queue. Thread-safe.
class WorkerPool {
 public:
  WorkerPool(std::size_t threads, std::size_t max_queued);
  // Finishes the jobs that it accepted.
  ~WorkerPool();

  // Returns false, and drops the job, if the queue is full.
  bool TrySubmit(std::function<void()> job);

  // Runs the job on the caller's thread if no other is running or queued. Returns whether it did.
  bool RunHereIfIdle(const std::function<void()>& job);

  std::size_t queued() const;

 private:
  // Waits for a job. Returns null once the pool is stopping and has none.
  std::function<void()> Next();

  const std::size_t max_queued_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> queue_;
  std::atomic<std::size_t> unfinished_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace partitiond::server
