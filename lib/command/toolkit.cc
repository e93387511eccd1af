#include "lib/command/toolkit.h"

#include <map>
#include <mutex>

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
  const bool has_options = command.size() > 1;
  Append(command, {"-E", "-x", "cu", "/dev/null"});
  Words key = command;
  // The directory matters only to options, which may hold relative paths.
  if (has_options) key.push_back(directory);
  for (const char* variable : {"PATH", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"})
    key.emplace_back(env.Get(variable));
  const std::lock_guard lock(mutex);
  const auto [at, is_new] = answers.try_emplace(key);
  if (!is_new) return at->second;
  // An nvcc that cannot run its host compiler still says where it is.
  command.emplace_back("--dryrun");
  const os::Captured answer = Ask(command, env, directory).value_or(os::Captured());
  at->second = ParseNvccSteps(answer.errors, QuietEnvironment(env));
  return at->second;
}

// The toolkit that clang would take: that of --cuda-path, else that of the ptxas on PATH, else the
// default one.
std::string ClangsToolkit(const Invocation& invocation, const os::Environment& env) {
  if (!invocation.cuda_path.empty()) return JoinPath(invocation.directory, invocation.cuda_path);
  const std::string ptxas = env.FindProgram("ptxas");
  if (ptxas.empty()) return absl::StrCat(invocation.sysroot, kDefaultToolkit);
  return Dirname(Dirname(os::RealPath(ptxas)));
}

// The toolkit's targets/MACHINE-linux directory, or else the toolkit itself. Toolkits for Arm
// servers call their machine "sbsa".
std::string TargetDirIn(std::string toolkit, const Invocation& invocation) {
  for (const std::string& machine : {MachineOf(invocation), std::string("sbsa")}) {
    std::string target = absl::StrCat(toolkit, "/targets/", machine, "-linux");
    if (os::IsDirectory(target)) return target;
  }
  return toolkit;
}

}  // namespace

std::string ToolkitRootOf(const std::string& given, const os::Environment& env) {
  const std::string nvcc = RealProgram(given, env);
  const std::string real = os::RealPath(nvcc);
  // A symlink that leads to a file of another name, such as ccache, does not show the toolkit.
  const bool is_nvcc = Basename(real) == Basename(nvcc);
  const std::string& program = is_nvcc ? real : nvcc;
  std::string root = Dirname(Dirname(program));
  // The real nvcc has nvcc.profile beside it. Any other file is asked, and _HERE_ in its dry run is
  // the directory of the real one.
  if (is_nvcc && os::Exists(real + ".profile")) return root;
  const std::string here(StepsForEmptyFile({nvcc}, env, ".").env.Get("_HERE_"));
  if (here.empty()) return root;
  // Debian's wrapper is in /usr/bin, with the headers in /usr/include and the real nvcc elsewhere.
  std::string asked = Dirname(os::RealPath(here));
  const bool has_headers = os::Exists(JoinPath(asked, "include/cuda_runtime.h")) ||
                           os::Exists(JoinPath(asked, "targets"));
  if (has_headers) return asked;
  return root;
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
  // -ccbin may name the compiler's directory.
  if (dry_run.steps.empty() && os::IsDirectory(path)) return JoinPath(path, "gcc");
  const std::string file = FileOfProgram(named, dry_run.env, invocation.directory);
  if (file.empty()) return named;
  return RealProgram(file, env);
}

std::string ImplicitToolkitDir(const Invocation& invocation, const os::Environment& env) {
  if (invocation.is_nvcc()) {
    if (invocation.compiler.file.empty()) return "";
    return TargetDirIn(ToolkitRootOf(invocation.compiler.file, env), invocation);
  }
  if (!invocation.is_cuda) return "";
  return TargetDirIn(ClangsToolkit(invocation, env), invocation);
}

}  // namespace cushim
