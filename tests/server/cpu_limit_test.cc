#include "partitiond/config/cpu_limit.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <string>

namespace partitiond::server {
namespace {

class CpuLimitTest : public testing::Test {
 protected:
  ~CpuLimitTest() override { std::filesystem::remove_all(root_); }

  void Write(const std::string& path, const std::string& text) {
    std::filesystem::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text << '\n';
  }

  std::filesystem::path root_ = testing::TempDir() + "partitiond-root-" + std::to_string(getpid());
};

TEST_F(CpuLimitTest, TakesTheTightestOfAV2GroupAndItsAncestors) {
  EXPECT_EQ(CgroupCpuLimit(root_), std::nullopt);
  Write("proc/self/cgroup", "0::/pod/server");
  Write("sys/fs/cgroup/pod/server/cpu.max", "max 100000");
  EXPECT_EQ(CgroupCpuLimit(root_), std::nullopt);
  Write("sys/fs/cgroup/pod/cpu.max", "250000 100000");
  EXPECT_EQ(CgroupCpuLimit(root_), 3);
  Write("sys/fs/cgroup/pod/server/cpu.max", "10000 100000");
  EXPECT_EQ(CgroupCpuLimit(root_), 1);
}

TEST_F(CpuLimitTest, FindsAV1GroupThatIsMountedAtTheTop) {
  Write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/");
  Write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000");
  Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(CgroupCpuLimit(root_), std::nullopt);
  Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000");
  EXPECT_EQ(CgroupCpuLimit(root_), 2);
}

}  // namespace
}  // namespace partitiond::server
