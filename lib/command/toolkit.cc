#include "lib/command/toolkit.h"

#include <map>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "lib/command/search_order.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// nvcc says where it is, whatever stands in front of it.
std::string AskNvcc(const std::string& nvcc, os::Environment env) {
  static std::mutex mutex;
  static auto& answers = *new std::map<std::string, std::string>();
  const std::lock_guard lock(mutex);
  const auto [at, is_new] = answers.try_emplace(nvcc);
  if (!is_new) return at->second;

  static const re2::LazyRE2 kHere = {R"((?m)^#\$ _HERE_=(.*)$)", RE2::Latin1};
  env.Set("CCACHE_DISABLE", "1");
  env.Set("CUSHIM_DISABLE", "1");
  const os::Captured run = os::Capture({nvcc, "-dryrun", "-E", "-x", "cu", "/dev/null"}, env, "/")
                               .value_or(os::Captured());
  if (std::string here; RE2::PartialMatch(run.errors, *kHere, &here))
    at->second = Dirname(os::RealPath(here));
  return at->second;
}

std::string ClangsToolkit(const Invocation& invocation, const os::Environment& env) {
  if (!invocation.cuda_path.empty()) return JoinPath(invocation.directory, invocation.cuda_path);
  const std::string ptxas = env.FindProgram("ptxas");
  return ptxas.empty() ? absl::StrCat(invocation.sysroot, "/usr/local/cuda")
                       : Dirname(Dirname(os::RealPath(ptxas)));
}

}  // namespace

std::string ToolkitRootOf(const std::string& nvcc, const os::Environment& env) {
  const std::string real = os::RealPath(nvcc);
  const bool is_nvcc = Basename(real) == Basename(nvcc);
  std::string root = Dirname(Dirname(is_nvcc ? real : nvcc));
  if (is_nvcc && os::Exists(real + ".profile")) return root;
  // Debian's wrapper is in /usr/bin, with the headers in /usr/include and the real nvcc elsewhere.
  const std::string asked = AskNvcc(nvcc, env);
  const bool has_headers =
      !asked.empty() && (os::Exists(JoinPath(asked, "include/cuda_runtime.h")) ||
                         os::Exists(JoinPath(asked, "targets")));
  return has_headers ? asked : root;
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
