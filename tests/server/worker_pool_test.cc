#include "partitiond/service/worker_pool.h"

#include <gtest/gtest.h>

#include <latch>

namespace partitiond::server {
namespace {

using Admission = WorkerPool::Admission;

TEST(WorkerPool, RefusesPastItsQueueAndFinishesTheRest) {
  std::latch started(1);
  std::latch release(1);
  int finished = 0;
  {
    WorkerPool pool(/*threads=*/1, /*max_queued=*/2);
    pool.Submit([&] {
      started.count_down();
      release.wait();
    });
    started.wait();
    EXPECT_FALSE(pool.RunHereIfIdle([&] { ++finished; }));
    for (const Admission admission :
         {Admission::kQueued, Admission::kQueued, Admission::kTooMany}) {
      EXPECT_EQ(pool.Submit([&] { ++finished; }), admission);
    }
    release.count_down();
  }
  EXPECT_EQ(finished, 2);
}

TEST(WorkerPool, RefusesWhileItsOldestJobIsOverdue) {
  WorkerPool pool(/*threads=*/0, /*max_queued=*/9, /*max_wait=*/{});
  EXPECT_EQ(pool.Submit([] {}), Admission::kQueued);
  EXPECT_EQ(pool.Submit([] {}), Admission::kTooSlow);
}

TEST(WorkerPool, BorrowsOneCallersThreadAtATime) {
  WorkerPool pool(/*threads=*/1, /*max_queued=*/1);
  bool second_ran = true;
  EXPECT_TRUE(pool.RunHereIfIdle([&] { second_ran = pool.RunHereIfIdle([] {}); }));
  EXPECT_FALSE(second_ran);
  EXPECT_TRUE(pool.RunHereIfIdle([] {}));
}

}  // namespace
}  // namespace partitiond::server
