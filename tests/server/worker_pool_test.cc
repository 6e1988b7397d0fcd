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
    for (const bool accepted : {true, true, false}) {
      EXPECT_EQ(pool.TrySubmit([&] { ++finished; }), accepted);
    }
    release.count_down();
  }
  EXPECT_EQ(finished, 2);
}

}  // namespace
}  // namespace partitiond::server
