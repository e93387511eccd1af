#include "lib/admission/machine_limits.h"

#include <gtest/gtest.h>

#include "lib/os/parallel.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class Limits : public Sandbox {
 protected:
  Limits() { Write("proc/meminfo", "MemTotal:  100 kB\nMemFree: 1 kB\nMemAvailable: 80 kB\n"); }

  MachineLimits Now() const { return MachineLimits(root()); }
};

TEST_F(Limits, WithNoCgroupTheyAreTheMachines) {
  EXPECT_EQ(Now().total_bytes(), 102400);
  EXPECT_EQ(Now().AvailableBytes(), 81920);
  EXPECT_EQ(Now().AllowedCores(), os::CoreCount());
}

TEST_F(Limits, AMachineThatDoesNotSayHasNone) {
  Write("proc/meminfo", "MemTotal: 100 kB\n");
  EXPECT_EQ(Now().total_bytes(), 0);
}

TEST_F(Limits, EveryGroupAboveCountsInVersion2AndItsCacheIsFree) {
  Write("proc/self/cgroup", "0::/user/job\n");
  Write("sys/fs/cgroup/user/job/memory.max", "max\n");
  Write("sys/fs/cgroup/user/job/memory.high", "40000\n");
  Write("sys/fs/cgroup/user/job/memory.current", "1000\n");
  Write("sys/fs/cgroup/user/memory.max", "50000\n");
  Write("sys/fs/cgroup/user/memory.current", "49000\n");
  Write("sys/fs/cgroup/user/memory.stat", "shmem 9000\nactive_file 5000\ninactive_file 15000\n");
  Write("sys/fs/cgroup/user/cpu.max", "150000 100000\n");
  EXPECT_EQ(Now().total_bytes(), 40000);
  EXPECT_EQ(Now().AvailableBytes(), 21000);
  EXPECT_EQ(Now().AllowedCores(), 1);
}

TEST_F(Limits, AContainerOfVersion1SeesItsGroupAtTheTop) {
  Write("proc/self/cgroup", "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n0::/\n");
  Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "50000\n");
  Write("sys/fs/cgroup/memory/memory.usage_in_bytes", "30000\n");
  Write("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 10000\n");
  Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  Write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(Now().AvailableBytes(), 30000);
  EXPECT_EQ(Now().AllowedCores(), 1);
}

TEST_F(Limits, OtherProgramsKeepCoresBusy) {
  Write("proc/loadavg", "0.1 0.1 0.1 1/200 9\n");
  const int all = Now().IdleCores();
  Write("proc/loadavg", "0.1 0.1 0.1 2/200 9\n");
  EXPECT_EQ(Now().IdleCores(), all - 1);
}

}  // namespace
}  // namespace cushim
