#include "lib/os/process.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/os/descriptor.h"
#include "lib/os/files.h"
#include "lib/util/status.h"

namespace cushim::os {
namespace {

template <typename Strings>
std::vector<char*> Pointers(const Strings& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const auto& text : strings) pointers.push_back(const_cast<char*>(text.data()));
  pointers.push_back(nullptr);
  return pointers;
}

// Runs in the child of vfork, which shares the parent's memory: system calls only.
[[noreturn]] void BecomeChild(const char* file, char** argv, char** envp,
                              const SpawnOptions& options, pid_t parent, volatile int& error) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  for (int fd = kStdin; fd <= kStderr; ++fd) {
    if (options.streams[fd] >= 0) dup2(options.streams[fd], fd);
  }
  if (options.ignore_sigchld) signal(SIGCHLD, SIG_IGN);
  if (options.signal_mask != nullptr) sigprocmask(SIG_SETMASK, options.signal_mask, nullptr);
  // Unlike execve, execvpe runs a script that has no "#!" line, as a shell would.
  if (options.directory == nullptr || chdir(options.directory) == 0) execvpe(file, argv, envp);
  error = errno;
  _exit(1);
}

std::string ReadBack(const Descriptor& file) {
  constexpr size_t kLimit = size_t{1} << 30;
  std::string text;
  lseek(file.get(), 0, SEEK_SET);
  ReadChunks(file.get(), [&](absl::string_view chunk) {
    absl::StrAppend(&text, chunk);
    return text.size() < kLimit;
  });
  return text;
}

}  // namespace

absl::Status Exec(const Program& program, const Environment& env) {
  execvpe(program.file.c_str(), Pointers(program.words).data(), Pointers(env.entries()).data());
  return ErrnoAbout(program.file);
}

absl::StatusOr<pid_t> Spawn(const Program& program, const Environment& env,
                            const SpawnOptions& options) {
  std::vector<char*> argv = Pointers(program.words);
  std::vector<char*> envp = Pointers(env.entries());
  const pid_t parent = getpid();
  volatile int error = 0;
  // posix_spawn cannot set a parent-death signal, and fork costs as much as all the rest of a call.
  const pid_t child = vfork();  // NOLINT(clang-analyzer-security.insecureAPI.vfork)
  // NOLINTNEXTLINE(clang-analyzer-unix.Vfork)
  if (child == 0) {
    BecomeChild(program.file.c_str(), argv.data(), envp.data(), options, parent, error);
  }
  if (child > 0 && error == 0) return child;
  if (child > 0) {
    waitpid(child, nullptr, 0);
    errno = error;
  }
  return ErrnoAbout(program.file);
}

absl::StatusOr<Captured> Capture(const Words& words, const Environment& env,
                                 const std::string& directory) {
  const std::string file = absl::StrContains(words[0], "/") ? words[0] : env.FindProgram(words[0]);
  if (file.empty()) return absl::NotFoundError(absl::StrCat(words[0], ": not found on PATH"));
  const Descriptor input = Own(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Descriptor output = Own(memfd_create("output", MFD_CLOEXEC));
  const Descriptor errors = Own(memfd_create("errors", MFD_CLOEXEC));
  if (!input.valid() || !output.valid() || !errors.valid()) return ErrnoAbout(file);
  ASSIGN_OR_RETURN(const pid_t child, Spawn({file, words}, env,
                                            {.streams = {input.get(), output.get(), errors.get()},
                                             .directory = directory.c_str()}));
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return ErrnoAbout(file);
  }
  return Captured{status == 0, ReadBack(output), ReadBack(errors)};
}

std::string OutputOf(const Words& words, Environment env) {
  env.Set("LC_ALL", "C");
  return Capture(words, env, ".").value_or(Captured()).output;
}

std::string OwnExecutable() {
  const std::string path = ReadLink("/proc/self/exe");
  return path.empty() ? RealPath(InvokedPath()) : path;
}

std::string InvokedPath() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands this pointer over as a number.
  const char* path = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  return path != nullptr ? path : "";
}

std::vector<Ancestor> Ancestors(size_t at_most) {
  std::vector<Ancestor> ancestors;
  for (pid_t pid = getppid(); pid > 0 && ancestors.size() < at_most;) {
    // "PID (NAME) STATE PARENT ...", where the name may hold anything.
    const std::string stat = ReadHead(absl::StrCat("/proc/", pid, "/stat"), 128);
    const size_t open = stat.find('(');
    const size_t close = stat.rfind(')');
    if (close == std::string::npos || close + 4 > stat.size()) break;
    ancestors.push_back({stat.substr(open + 1, close - open - 1),
                         ReadLink(absl::StrCat("/proc/", pid, "/cwd")),
                         ReadHead(absl::StrCat("/proc/", pid, "/cmdline"), 4096)});
    pid = LeadingNumber(stat.substr(close + 4));
  }
  return ancestors;
}

}  // namespace cushim::os
