#include "lib/command/toolkit.h"

#include <map>
#include <mutex>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/command/ask.h"
#include "lib/command/compiler_link.h"
#include "lib/command/nvcc_steps.h"
#include "lib/command/search_order.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The steps for an empty file, which show where nvcc is and what it runs, whatever stands in front
// of it. `command` is nvcc and the options that choose its tools. nvcc is asked once for each.
const NvccSteps& StepsForEmptyFile(Words command, const os::Environment& env,
                                   const std::string& directory) {
  static std::mutex mutex;
  static auto& answers = *new std::map<Words, NvccSteps>();
  Append(command, {"-E", "-x", "cu", "/dev/null"});
  Words key = command;
  key.push_back(command.size() > 5 ? directory : "");
  for (const char* variable : {"PATH", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"})
    key.emplace_back(env.Get(variable));
  const std::lock_guard lock(mutex);
  const auto [at, is_new] = answers.try_emplace(key);
  if (!is_new) return at->second;
  // An nvcc that cannot run its host compiler still says where it is.
  command.emplace_back("--dryrun");
  const os::Captured answer = Ask(command, env, directory).value_or(os::Captured());
  return at->second = ParseNvccSteps(answer.errors, QuietEnvironment(env));
}

std::string ClangsToolkit(const Invocation& invocation, const os::Environment& env) {
  if (!invocation.cuda_path.empty()) return JoinPath(invocation.directory, invocation.cuda_path);
  const std::string ptxas = env.FindProgram("ptxas");
  return ptxas.empty() ? absl::StrCat(invocation.sysroot, kDefaultToolkit)
                       : Dirname(Dirname(os::RealPath(ptxas)));
}

}  // namespace

std::string ToolkitRootOf(const std::string& given, const os::Environment& env) {
  const std::string nvcc = RealProgram(given, env);
  const std::string real = os::RealPath(nvcc);
  const bool is_nvcc = Basename(real) == Basename(nvcc);
  std::string root = Dirname(Dirname(is_nvcc ? real : nvcc));
  if (is_nvcc && os::Exists(real + ".profile")) return root;
  const std::string here(StepsForEmptyFile({nvcc}, env, ".").env.Get("_HERE_"));
  if (here.empty()) return root;
  // Debian's wrapper is in /usr/bin, with the headers in /usr/include and the real nvcc elsewhere.
  std::string asked = Dirname(os::RealPath(here));
  const bool has_headers = os::Exists(JoinPath(asked, "include/cuda_runtime.h")) ||
                           os::Exists(JoinPath(asked, "targets"));
  return has_headers ? asked : root;
}

std::string HostCompilerOf(const Invocation& invocation, const os::Environment& env) {
  Words command = {invocation.compiler.word};
  Append(command, invocation.context);
  const NvccSteps& dry_run = StepsForEmptyFile(command, env, invocation.directory);
  std::string named = invocation.host_compiler;
  if (named.empty()) named = std::string(env.Get("NVCC_CCBIN"));
  // If there are no steps, the compiler that nvcc was told to run is missing or does not work.
  if (!dry_run.steps.empty()) named = dry_run.steps[0][0];
  if (named.empty()) named = "gcc";
  const std::string path = JoinPath(invocation.directory, named);
  if (dry_run.steps.empty() && os::IsDirectory(path)) return JoinPath(path, "gcc");
  const std::string file = absl::StrContains(named, "/") ? path : dry_run.env.FindProgram(named);
  return file.empty() ? named : RealProgram(file, env);
}

std::string ImplicitToolkitDir(const Invocation& invocation, const os::Environment& env) {
  if (invocation.is_nvcc() ? invocation.compiler.file.empty() : !invocation.is_cuda) return "";
  std::string root = invocation.is_nvcc() ? ToolkitRootOf(invocation.compiler.file, env)
                                          : ClangsToolkit(invocation, env);
  for (const std::string& machine : {MachineOf(invocation), std::string("sbsa")}) {
    std::string target = absl::StrCat(root, "/targets/", machine, "-linux");
    if (os::IsDirectory(target)) return target;
  }
  return root;
}

}  // namespace cushim
