#include "partitiond/service/worker_pool.h"

#include <gtest/gtest.h>

#include <latch>

namespace partitiond::server {
namespace {

TEST(WorkerPool, RefusesPastItsQueueAndFinishesTheRest) {
  std::latch started(1);
  std::latch release(1);
  int finished = 0;
  {
    WorkerPool pool(/*threads=*/1, /*max_queued=*/2);
    pool.TrySubmit([&] {
      started.count_down();
      release.wait();
    });
    started.wait();
    EXPECT_FALSE(pool.RunHereIfIdle([&] { ++finished; }));
    for (const bool accepted : {true, true, false}) {
      EXPECT_EQ(pool.TrySubmit([&] { ++finished; }), accepted);
    }
    release.count_down();
  }
  EXPECT_EQ(finished, 2);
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
