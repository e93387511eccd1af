#include "lib/admission/machine_limits.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/os/files.h"
#include "lib/os/parallel.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// Also splits at "/", for the "2/345" in /proc/loadavg.
Words WordsOfFile(const std::string& path) {
  return absl::StrSplit(os::ReadHead(path, 16384), absl::ByAnyChar(" \n/"), absl::SkipEmpty());
}

// -1 if there is no such word, or it is no number, such as a cgroup's "max".
int64_t NumberAt(const Words& words, size_t index) {
  int64_t number = 0;
  if (index >= words.size() || !absl::SimpleAtoi(words[index], &number)) return -1;
  return number;
}

int64_t NumberAfter(absl::string_view name, const Words& words) {
  return NumberAt(words, absl::c_find(words, name) - words.begin() + 1);
}

int64_t NumberIn(const std::string& dir, const char* file) {
  return NumberAt(WordsOfFile(JoinPath(dir, file)), 0);
}

}  // namespace

MachineLimits::MachineLimits(std::string root)
    : root_(std::move(root)), membership_(os::ReadHead(root_ + "/proc/self/cgroup", 16384)) {
  const Words meminfo = WordsOfFile(root_ + "/proc/meminfo");
  if (NumberAfter("MemAvailable:", meminfo) < 0) return;
  total_bytes_ = machine_bytes_ = NumberAfter("MemTotal:", meminfo) * 1024;
  for (const std::string& dir : GroupsOf("")) {
    AddMemoryGroup(dir, NumberIn(dir, "memory.max"), /*is_v1=*/false);
    // Above memory.high, the kernel slows the group down to a crawl.
    AddMemoryGroup(dir, NumberIn(dir, "memory.high"), /*is_v1=*/false);
  }
  for (const std::string& dir : GroupsOf("memory"))
    AddMemoryGroup(dir, NumberIn(dir, "memory.limit_in_bytes"), /*is_v1=*/true);
}

// The directory of this process's group and those above it, for a controller of cgroup v1, or for
// "" in v2. A container sees its own group at the top, and the deeper directories do not exist.
Words MachineLimits::GroupsOf(const std::string& controller) const {
  // Each line of /proc/self/cgroup is "ID:CONTROLLERS:PATH".
  std::string path = "/";
  for (const absl::string_view line : absl::StrSplit(membership_, '\n', absl::SkipEmpty())) {
    const Words fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() < 3) continue;
    const Words controllers = absl::StrSplit(fields[1], ',');
    if (absl::c_linear_search(controllers, controller) && IsAbsolute(fields[2])) path = fields[2];
  }
  const std::string mount = absl::StrCat(root_, "/sys/fs/cgroup/", controller);
  Words dirs = {mount};
  for (; path != "/"; path = Dirname(path)) dirs.push_back(mount + path);
  return dirs;
}

void MachineLimits::AddMemoryGroup(const std::string& dir, int64_t limit, bool is_v1) {
  if (limit <= 0 || limit >= machine_bytes_) return;
  groups_.push_back({dir, limit, is_v1});
  total_bytes_ = std::min(total_bytes_, limit);
}

int64_t MachineLimits::AvailableBytes() const {
  int64_t available = NumberAfter("MemAvailable:", WordsOfFile(root_ + "/proc/meminfo")) * 1024;
  for (const auto& [dir, limit, is_v1] : groups_) {
    const char* usage_file = is_v1 ? "memory.usage_in_bytes" : "memory.current";
    const char* stat_prefix = is_v1 ? "total_" : "";
    int64_t used = NumberIn(dir, usage_file);
    const Words stat = WordsOfFile(JoinPath(dir, "memory.stat"));
    for (const char* cache : {"active_file", "inactive_file", "slab_reclaimable"})
      used -= std::max<int64_t>(NumberAfter(absl::StrCat(stat_prefix, cache), stat), 0);
    available = std::min(available, limit - std::max<int64_t>(used, 0));
  }
  return available;
}

int MachineLimits::AllowedCores() const {
  auto cores = static_cast<int64_t>(os::CoreCount());
  const auto limit_to = [&](int64_t quota, int64_t period) {
    if (quota > 0 && period > 0) cores = std::clamp<int64_t>(quota / period, 1, cores);
  };
  for (const std::string& dir : GroupsOf("")) {
    const Words words = WordsOfFile(JoinPath(dir, "cpu.max"));
    limit_to(NumberAt(words, 0), NumberAt(words, 1));
  }
  // cgroup v1 has the quota and the period in two files.
  for (const std::string& dir : GroupsOf("cpu"))
    limit_to(NumberIn(dir, "cpu.cfs_quota_us"), NumberIn(dir, "cpu.cfs_period_us"));
  return static_cast<int>(cores);
}

// The fourth number of /proc/loadavg counts the threads that want a core at this instant, this one
// among them. The lowest of several looks leaves out those that run only for a moment.
int MachineLimits::IdleCores() const {
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  int64_t busy = cores;
  for (int look = 0; look < 8 && busy > 0; ++look) {
    if (look > 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));
    busy = std::min(busy, NumberAt(WordsOfFile(root_ + "/proc/loadavg"), 3) - 1);
  }
  return cores - static_cast<int>(std::max<int64_t>(busy, 0));
}

}  // namespace cushim
