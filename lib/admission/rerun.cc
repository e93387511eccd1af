#include "lib/admission/rerun.h"

#include <sys/wait.h>

#include <csignal>
#include <string>

#include "absl/algorithm/container.h"
#include "lib/command/purpose.h"
#include "lib/os/files.h"
#include "lib/os/process_tree.h"
#include "lib/os/writing.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"

namespace cushim {

bool CanBeAdmitted(const Invocation& invocation) {
  const auto is_file = [&](const std::string& name) {
    return os::IsFile(JoinPath(invocation.directory, name));
  };
  const auto is_pipe = [&](const std::string& name) {
    return os::Exists(JoinPath(invocation.directory, name)) && !is_file(name);
  };
  const bool compiles = invocation.mode == Mode::kCompile || invocation.links();
  if (!compiles || invocation.sources.empty() || invocation.reads_stdin) return false;

  const std::string& output = invocation.output;
  const bool writes_stream =
      output == "-" || IsWithin(output, "/dev") || (!output.empty() && is_pipe(output));
  if (writes_stream) return false;
  const bool reads_only_files = absl::c_all_of(invocation.sources, is_file) &&
                                absl::c_none_of(invocation.forced_includes, is_pipe);
  // A probe is left alone, and so is a compiler whose memory could not be measured.
  return reads_only_files && !IsProbe(invocation) && os::CanSeeProcessTrees();
}

// A driver whose own child was killed fails as usual, and says "g++: fatal error: Killed signal
// terminated program cc1plus". The signal's name is in English in every language that gcc speaks.
bool WasKilled(const os::Attempt& attempt) {
  if (attempt.succeeded() || attempt.interrupted) return false;
  if (WIFSIGNALED(attempt.wait_status)) return WTERMSIG(attempt.wait_status) == SIGKILL;
  if (WEXITSTATUS(attempt.wait_status) == 128 + SIGKILL) return true;
  return HasMatch(attempt.errors.Excerpt(),
                  R"((?m)^Killed$|^\S+ ?: .*(?:Killed signal|: Killed\b|signal 9\b| \d+ Killed ))");
}

void RemoveOutputsSince(int64_t time, const Invocation& invocation) {
  Words outputs = OutputsOf(invocation);
  if (!invocation.depfile.empty())
    outputs.push_back(JoinPath(invocation.directory, invocation.depfile));
  for (const std::string& output : outputs) {
    if (os::IsFile(output) && os::ModifiedTime(output) >= time) os::Remove(output);
  }
}

}  // namespace cushim
