#include "lib/diagnose/toolchain.h"

#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "lib/command/chain.h"
#include "lib/command/toolkit.h"
#include "lib/diagnose/pattern.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/python.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// `audit` asks about every command of a build, from many threads.
std::string AskOnce(const std::string& program, const char* option, const os::Environment& env) {
  static std::mutex mutex;
  static auto& answers = *new std::map<Words, std::string>;
  const Words command = {program, option};
  const std::lock_guard lock(mutex);
  const auto [answer, is_new] = answers.try_emplace(command);
  if (is_new) answer->second = os::OutputOf(command, env);
  return answer->second;
}

// What nvcc's help lists as the values of an option.
std::string AllowedValues(const Nvcc& nvcc, absl::string_view option, const os::Environment& env) {
  return FirstMatch(
      nvcc.found() ? AskOnce(nvcc.file, "--help", env) : "",
      absl::StrCat(R"((?s)\n--)", option, R"( .*?Allowed values for this option:(.*?)\n\n)"));
}

// One way of naming an nvcc.
struct NvccSource {
  enum class Type { kCacheFile, kCacheRoot, kVariableFile, kVariableRoot, kPath };
  absl::string_view name;
  Type type;
};

constexpr NvccSource kCacheCompiler = {"CMAKE_CUDA_COMPILER", NvccSource::Type::kCacheFile};
constexpr NvccSource kCacheRoot = {"CUDA_TOOLKIT_ROOT_DIR", NvccSource::Type::kCacheRoot};
constexpr NvccSource kCudaCxx = {"CUDACXX", NvccSource::Type::kVariableFile};
constexpr NvccSource kCudaHome = {"CUDA_HOME", NvccSource::Type::kVariableRoot};
constexpr NvccSource kCudaPath = {"CUDA_PATH", NvccSource::Type::kVariableRoot};
constexpr NvccSource kToolkitRoot = {"CUDAToolkit_ROOT", NvccSource::Type::kVariableRoot};
constexpr NvccSource kOnPath = {"PATH", NvccSource::Type::kPath};

// Empty if the source is not set.
std::optional<Nvcc> NvccFrom(const NvccSource& source, const Build& build,
                             const os::Environment& env) {
  using enum NvccSource::Type;
  const bool cached = source.type == kCacheFile || source.type == NvccSource::Type::kCacheRoot;
  std::string value = cached ? build.Entry(source.name) : std::string(env.Get(source.name));
  if (source.type == kPath) value = env.FindProgram("nvcc");
  if (value.empty() || absl::EndsWith(value, "NOTFOUND")) return std::nullopt;
  const bool is_root = source.type == kVariableRoot || source.type == NvccSource::Type::kCacheRoot;
  Nvcc nvcc = is_root ? NvccUnder(value, env) : NvccAt(env.FindProgram(value), env);
  nvcc.named_by = {absl::StrCat(cached ? "CMake's " : "", source.name)};
  return nvcc;
}

Words UsualToolkitRoots(const os::Environment& env) {
  Words roots;
  if (!env.Get("CONDA_PREFIX").empty()) roots.emplace_back(env.Get("CONDA_PREFIX"));
  for (const std::string& site : SitePackages(env))
    Append(roots, os::Glob(site, "nvidia/cu[0-9]*"));
  for (const char* pattern :
       {"usr/local/cuda*", "opt/cuda*", "opt/nvidia/hpc_sdk/Linux_*/*/cuda/[0-9]*", "usr"}) {
    Append(roots, os::Glob("/", pattern));
  }
  return roots;
}

}  // namespace

Nvcc NvccAt(const std::string& file, const os::Environment& env) {
  if (!os::IsExecutable(file)) return {};
  Nvcc nvcc = {.root = ToolkitRootOf(file, env)};
  nvcc.file = JoinPath(nvcc.root, "bin/nvcc");
  const Headers headers = InstallAt(Toolkit(), nvcc.root).headers;
  if (!os::IsExecutable(nvcc.file)) return {};
  nvcc.include_dir = headers.dir;
  // The headers beside it may be those of another version, as in a conda environment.
  nvcc.version = FirstMatch(AskOnce(nvcc.file, "--version", env), R"(release (\d+\.\d+))");
  return nvcc.version.empty() ? Nvcc() : nvcc;
}

Nvcc NvccUnder(const std::string& root, const os::Environment& env) {
  return NvccAt(JoinPath(root, "bin/nvcc"), env);
}

std::vector<Nvcc> NvccsInSight(const Build& build, const os::Environment& env) {
  std::vector<Nvcc> all;
  const auto add = [&](const Nvcc& nvcc) {
    if (!nvcc.found()) return;
    const auto known = absl::c_find_if(
        all, [&](const Nvcc& other) { return os::SameFile(other.file, nvcc.file); });
    if (known == all.end()) return all.push_back(nvcc);
    Append(known->named_by, nvcc.named_by);
  };
  for (const NvccSource& source :
       {kCacheCompiler, kCacheRoot, kCudaCxx, kCudaHome, kCudaPath, kToolkitRoot, kOnPath}) {
    add(NvccFrom(source, build, env).value_or(Nvcc()));
  }
  for (const std::string& dir : env.PathDirectories()) {
    if (IsAbsolute(dir)) add(NvccAt(JoinPath(dir, "nvcc"), env));
  }
  // A mistaken value may still lead to one: a list, or the toolkit's bin directory.
  for (const NamedValue& named : NamedByEnvironment(Toolkit(), env)) {
    for (const std::string& path : PathsIn(named.value, env.Get("HOME"))) {
      if (!IsAbsolute(path)) continue;
      add(NvccUnder(path, env));
      add(NvccAt(Basename(path) == "nvcc" ? path : JoinPath(path, "nvcc"), env));
    }
  }
  for (const std::string& root : UsualToolkitRoots(env)) add(NvccUnder(root, env));
  return all;
}

Nvcc NvccTakenBy(BuildSystem system, const Build& build, const os::Environment& env) {
  std::vector<NvccSource> order = {kOnPath};
  if (system == BuildSystem::kCMake)
    order = {kCacheCompiler, kCacheRoot, kCudaCxx, kOnPath, kCudaPath};
  if (system == BuildSystem::kSetuptools) order = {kCudaHome, kCudaPath, kOnPath};
  for (const NvccSource& source : order) {
    if (std::optional<Nvcc> nvcc = NvccFrom(source, build, env)) return *std::move(nvcc);
  }
  return system == BuildSystem::kSetuptools ? NvccUnder("/usr/local/cuda", env) : Nvcc();
}

std::string Describe(const Nvcc& nvcc) {
  return absl::StrCat("CUDA ", nvcc.version, " (", nvcc.file,
                      nvcc.named_by.empty() ? "" : ", from ", absl::StrJoin(nvcc.named_by, ", "),
                      ")");
}

Words Architectures(const Nvcc& nvcc, const os::Environment& env) {
  Words all = AllMatches(AllowedValues(nvcc, "gpu-architecture", env), R"('compute_(\w+)')");
  absl::c_stable_sort(all, [](const std::string& a, const std::string& b) {
    return LeadingNumber(a) < LeadingNumber(b);
  });
  return all;
}

Words Standards(const Nvcc& nvcc, const os::Environment& env) {
  return AllMatches(AllowedValues(nvcc, "std", env), R"('c\+\+(\w+)')");
}

bool HasOption(const Nvcc& nvcc, absl::string_view option, const os::Environment& env) {
  const std::string name = FirstMatch(option, R"(^-*([\w-]+))");
  return !name.empty() && HasMatch(AskOnce(nvcc.file, "--help", env),
                                   absl::StrCat(R"((?:\n--|\(-))", name, R"([\s)])"));
}

HostCompiler HostCompilerAt(const std::string& program, const os::Environment& env) {
  HostCompiler compiler = {env.FindProgram(program)};
  if (!os::IsExecutable(compiler.file)) return {};
  const std::string text = AskOnce(compiler.file, "--version", env);
  if (const std::string major = FirstMatch(text, R"(clang version (\d+))"); !major.empty()) {
    return {compiler.file, "clang", LeadingNumber(major)};
  }
  if (!absl::StrContains(text, "Free Software Foundation")) return compiler;
  return {compiler.file, "gcc", LeadingNumber(FirstMatch(text, R"(^.*?\) (\d+)\.)"))};
}

std::vector<HostCompiler> InstalledHostCompilers(const os::Environment& env) {
  Words dirs = env.PathDirectories();
  for (const char* pattern : {"usr/bin", "opt/rh/*/root/usr/bin", "opt/gcc*/bin"})
    Append(dirs, os::Glob("/", pattern));
  const RE2 name(
      absl::StrCat("(?:", os::HostMachine(), R"(-[\w-]+-)?(?:g|clang)\+\+(?:-[\d.]+)?)"));
  std::vector<HostCompiler> all;
  Words seen;
  for (const std::string& dir : dirs) {
    for (const std::string& file : IsAbsolute(dir) ? os::Glob(dir, "*++*") : Words()) {
      const std::string real = os::RealPath(file);
      if (!RE2::FullMatch(std::string(Basename(file)), name) || IsCushim(file) || IsCache(real) ||
          !AddOnce(seen, real))
        continue;
      if (HostCompiler compiler = HostCompilerAt(file, env); compiler.major > 0)
        all.push_back(std::move(compiler));
    }
  }
  absl::c_stable_sort(all, [](const HostCompiler& a, const HostCompiler& b) {
    return std::tie(a.family, a.major) > std::tie(b.family, b.major);
  });
  return all;
}

int NewestHostCompiler(const Nvcc& nvcc, absl::string_view family) {
  const std::string text =
      os::ReadFile(JoinPath(nvcc.include_dir, "crt/host_config.h")).value_or("");
  if (family == "gcc") return LeadingNumber(FirstMatch(text, R"(gcc versions later than (\d+))"));
  const int refused = LeadingNumber(FirstMatch(text, R"(clang version must be less than (\d+))"));
  return family == "clang" && refused > 0 ? refused - 1 : 0;
}

std::string Describe(const HostCompiler& compiler) {
  if (compiler.family.empty()) return compiler.file;
  return absl::StrCat(compiler.family, " ", compiler.major, " (", compiler.file, ")");
}

bool IsOlder(absl::string_view a, absl::string_view b) {
  const auto numbers = [](absl::string_view version) {
    std::vector<int> parts;
    for (const absl::string_view part : absl::StrSplit(version, '.'))
      parts.push_back(LeadingNumber(part));
    parts.resize(4);
    return parts;
  };
  return numbers(a) < numbers(b);
}

}  // namespace cushim
