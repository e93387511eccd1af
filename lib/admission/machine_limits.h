// The memory and the cores that this process may use, under every cgroup above it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cushim {

class MachineLimits {
 public:
  // `root` stands in front of /proc and /sys, for tests.
  explicit MachineLimits(std::string root = "");

  // 0 if the machine does not say.
  int64_t total_bytes() const { return total_bytes_; }

  // What can be had now without swapping. The page cache counts as free.
  int64_t AvailableBytes() const;

  // Within the affinity mask and the CPU quota.
  int AllowedCores() const;

  // The cores of the whole machine on which nothing else is running.
  int IdleCores() const;

 private:
  struct MemoryGroup {
    std::string dir;
    int64_t limit = 0;
    bool is_v1 = false;
  };

  std::vector<std::string> GroupsOf(const std::string& controller) const;
  void AddMemoryGroup(const std::string& dir, int64_t limit, bool is_v1);

  std::string root_;
  std::string membership_;  // The text of /proc/self/cgroup.
  int64_t machine_bytes_ = 0;
  int64_t total_bytes_ = 0;
  std::vector<MemoryGroup> groups_;  // Those with a limit below the machine's memory.
};

}  // namespace cushim
