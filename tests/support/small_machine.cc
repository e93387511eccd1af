// Runs a command as if the machine had less memory, and no swap.
//
//   small_machine MEGABYTES COMMAND...
//
// The command gets a /proc/meminfo that follows what its processes use. Past the size, the largest
// of them is killed, as by the kernel. The last line on standard error counts the kills.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <set>
#include <string>
#include <thread>

#include "absl/strings/str_format.h"
#include "lib/os/descriptor.h"
#include "lib/os/environment.h"
#include "lib/os/process.h"
#include "lib/os/process_tree.h"
#include "lib/os/writing.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The text keeps its length, so that a reader never sees a part of it.
void ShowMemory(const os::Descriptor& meminfo, int64_t total, int64_t used) {
  const std::string text = absl::StrFormat("MemTotal: %12d kB\nMemAvailable: %12d kB\n",
                                           total >> 10, std::max<int64_t>(total - used, 0) >> 10);
  if (pwrite(meminfo.get(), text.data(), text.size(), 0) < 0) std::perror("meminfo");
}

int RunSmall(int64_t total, const Words& command) {
  const auto scratch = os::TemporaryDirectory::Create("/tmp", "small-machine-").value();
  const std::string file = scratch.path() + "/meminfo";
  const os::Descriptor meminfo(open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
  ShowMemory(meminfo, total, 0);
  Words words = {"unshare", "-rm", "sh", "-c", R"(mount --bind "$0" /proc/meminfo && exec "$@")",
                 file};
  Append(words, command);
  const pid_t child = os::Spawn({"unshare", words}, os::Environment::Inherited(), {}).value();

  std::set<pid_t> killed;
  int64_t peak = 0;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const os::TreeMemory memory = os::MemoryOfTree(child);
    ShowMemory(meminfo, total, memory.total);
    peak = std::max(peak, memory.total);
    if (memory.total > total && killed.insert(memory.largest_process).second)
      kill(memory.largest_process, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  absl::FPrintF(stderr, "peak %d MB, %d killed\n", peak >> 20, killed.size());
  return status == 0 ? 0 : 1;
}

}  // namespace
}  // namespace cushim

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  return cushim::RunSmall(int64_t{cushim::LeadingNumber(argv[1])} << 20, {argv + 2, argv + argc});
}
