#include "lib/setup/toolkit.h"

#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/command/toolkit.h"
#include "lib/locate/discovery.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/python.h"
#include "lib/locate/resolution.h"
#include "lib/os/files.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

// Only these programs are mirrored, because a conda environment's `bin` also has Python and much
// else.
constexpr absl::string_view kToolkitPrograms[] = {
    "__nvcc_device_query", "bin2c",        "crt",      "cu++filt", "cudafe++", "cuobjdump",
    "fatbinary",           "nvcc.profile", "nvdisasm", "nvlink",   "nvprune",  "ptxas"};

// Adds a symlink in lib/ for each file in `dir`. A wheel has only names such as libcudart.so.12,
// which no linker looks for, so libcudart.so is added too.
void MirrorWheelLibraries(const std::string& dir, std::vector<ViewEntry>& entries) {
  std::map<std::string, std::string> files;
  for (const std::string& name : os::List(dir)) {
    files[name] = JoinPath(dir, name);
    if (absl::StrContains(name, ".so.") && !LinkNameOf(name).empty())
      files.try_emplace(absl::StrCat("lib", LinkNameOf(name), ".so"), JoinPath(dir, name));
  }
  for (const auto& [name, file] : files)
    entries.push_back({"lib/" + name, ViewEntry::Type::kSymlink, file});
}

}  // namespace

std::vector<ViewEntry> MirrorToolkit(const std::string& root) {
  std::vector<ViewEntry> entries;
  const auto add = [&](const std::string& name, const std::string& target) {
    if (os::Exists(target)) entries.push_back({name, ViewEntry::Type::kSymlink, target});
  };
  for (const absl::string_view name : kToolkitPrograms)
    add(absl::StrCat("bin/", name), absl::StrCat(root, "/bin/", name));
  // CMake looks for a distribution's headers beside its nvcc. Its libraries are on the default
  // path.
  if (root == "/usr") {
    add("include", "/usr/include");
    return entries;
  }

  // conda's toolkit has its headers and libraries only below targets/MACHINE.
  std::string base = TargetDirOnly(root);
  if (base.empty()) base = root;
  add("include", JoinPath(base, "include"));
  if (SiteOf(root).empty()) {
    add("lib", JoinPath(base, "lib"));
  } else {
    MirrorWheelLibraries(JoinPath(root, "lib"), entries);
  }
  std::string lib64 = JoinPath(base, "lib64");
  if (!os::Exists(lib64)) lib64 = "lib";
  entries.push_back({"lib64", ViewEntry::Type::kSymlink, lib64});
  for (const char* name : {"extras", "nvvm", "targets", "version.json", "version.txt"})
    add(name, JoinPath(root, name));
  return entries;
}

bool SelectToolkit(Resolver& resolver, os::Environment& env) {
  const Resolution toolkit = resolver.Resolve(Toolkit());
  if (toolkit.level == Level::kSetting && toolkit.install.found()) {
    const std::string root = AboveTargets(RootOf(toolkit.install.place()));
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"})
      env.Set(variable, root);
    const std::string bin = JoinPath(root, "bin");
    if (!os::SameFile(Dirname(env.FindProgram("nvcc")), bin))
      env.Set("PATH", absl::StrCat(bin, ":", env.Get("PATH")));
    return false;
  }
  const bool has_toolkit = toolkit.is_by_user() || !env.FindProgram("nvcc").empty() ||
                           os::Exists(JoinPath(kDefaultToolkit, "bin/nvcc"));
  if (has_toolkit) return false;
  for (const Place& wheel : WheelsIn(Toolkit(), SitePackages(env))) {
    if (!os::IsExecutable(JoinPath(wheel.path, "bin/nvcc"))) continue;
    env.Set("PATH", absl::StrCat(env.Get("PATH"), ":", wheel.path, "/bin"));
    return true;
  }
  return false;
}

void NameToolkit(const std::string& nvcc, const std::string& link, bool from_wheel,
                 os::Environment& env) {
  std::string root;
  if (!nvcc.empty()) root = ToolkitRootOf(nvcc, env);
  const std::string mirror = Dirname(Dirname(link));
  const bool is_named = !env.Get("CUDA_HOME").empty() || !env.Get("CUDA_PATH").empty();
  if (!root.empty() && !is_named) {
    // Without CUDA_HOME, PyTorch would derive the toolkit from the link's place. But CUDA_HOME
    // stays unset if /usr/local/cuda is another toolkit, since Makefiles take that one by default.
    if (from_wheel) {
      env.Set("CUDA_HOME", mirror);
    } else if (!os::Exists(kDefaultToolkit) || os::SameFile(root, kDefaultToolkit)) {
      env.Set("CUDA_HOME", root);
    }
    if (root == "/usr") env.Set("CUDA_PATH", root);
  }
  // An older FindCUDAToolkit looks beside the real nvcc, where a wheel has no libcudart.so.
  if (from_wheel) {
    std::string path(env.Get("CMAKE_LIBRARY_PATH"));
    if (!path.empty()) path += ":";
    env.Set("CMAKE_LIBRARY_PATH", absl::StrCat(path, mirror, "/lib"));
  }
  // The old FindCUDA, which PyTorch uses, looks below `targets` only if CUDA_INC_PATH says so.
  std::string home(env.Get("CUDA_HOME"));
  if (home.empty()) home = root;
  if (home.empty()) return;
  const std::string target = TargetDirOnly(home);
  if (!target.empty() && env.Get("CUDA_INC_PATH").empty()) env.Set("CUDA_INC_PATH", target);
}

}  // namespace cushim
