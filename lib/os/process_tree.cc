#include "lib/os/process_tree.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <string>
#include <thread>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/util/text.h"

namespace cushim::os {
namespace {

Words NumbersIn(const std::string& file) {
  return absl::StrSplit(ReadHead(file, 4096), ' ', absl::SkipWhitespace());
}

// Each process comes before its children.
std::vector<pid_t> WithDescendants(std::vector<pid_t> tree) {
  for (size_t i = 0; i < tree.size(); ++i) {
    const std::string tasks = absl::StrCat("/proc/", tree[i], "/task/");
    for (const std::string& task : List(tasks)) {
      for (const std::string& child : NumbersIn(absl::StrCat(tasks, task, "/children")))
        AddOnce(tree, LeadingNumber(child));
    }
  }
  return tree;
}

// True also for a zombie, whose state is Z.
bool HasExited(pid_t process) {
  const std::string stat = ReadHead(absl::StrCat("/proc/", process, "/stat"), 512);
  return stat.empty() || absl::StrContains(stat, ") Z ");
}

}  // namespace

bool CanSeeProcessTrees() { return ProcHasOwnPids() && Exists("/proc/thread-self/children"); }

TreeMemory MemoryOfTree(pid_t root) {
  TreeMemory memory;
  for (const pid_t process : WithDescendants({root})) {
    // In statm, the second number counts the resident pages, and the third the shared ones of them.
    const Words pages = NumbersIn(absl::StrCat("/proc/", process, "/statm"));
    if (pages.size() < 3) continue;
    const int64_t bytes =
        int64_t{LeadingNumber(pages[1]) - LeadingNumber(pages[2])} * getpagesize();
    memory.total += bytes;
    if (bytes <= memory.largest) continue;
    memory.largest = bytes;
    memory.largest_process = process;
  }
  return memory;
}

void StopTree(pid_t root, const std::string& driver) {
  constexpr std::chrono::milliseconds kRound(5);
  constexpr int kRoundsBeforeKill = 200;
  std::vector<pid_t> alive = {root};
  std::vector<pid_t> terminated;
  for (int round = 0; round < 2 * kRoundsBeforeKill && !alive.empty(); ++round) {
    alive = WithDescendants(std::move(alive));
    for (const pid_t process : alive) {
      if (round >= kRoundsBeforeKill) kill(process, SIGKILL);
      const bool is_driver =
          ReadHead(absl::StrCat("/proc/", process, "/comm"), 64) == driver + "\n";
      if (!is_driver && AddOnce(terminated, process)) kill(process, SIGTERM);
    }
    std::this_thread::sleep_for(kRound);
    std::erase_if(alive, HasExited);
  }
}

}  // namespace cushim::os
