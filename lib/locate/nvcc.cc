#include "lib/locate/nvcc.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/command/ask.h"
#include "lib/command/toolkit.h"
#include "lib/locate/discovery.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"

namespace cushim {
namespace {

// What nvcc's help lists as the values of an option.
std::string AllowedValues(const std::string& help, absl::string_view option) {
  return FirstMatch(
      help, absl::StrCat(R"((?s)\n--)", option, R"( .*?Allowed values for this option:(.*?)\n\n)"));
}

// Runs the toolkit's nvcc for its version and help, and reads the limits on host compilers from its
// headers. Not found if there is no nvcc that states a version.
Nvcc ReadNvcc(const std::string& root, const os::Environment& env) {
  Nvcc nvcc = {.file = JoinPath(root, "bin/nvcc"), .root = root};
  if (!os::IsExecutable(nvcc.file)) return {};
  // nvcc itself is asked, since in a conda environment its headers may be of another version.
  nvcc.version = FirstMatch(AnswerOf({nvcc.file, "--version"}, env), R"(release (\d+\.\d+))");
  if (nvcc.version.empty()) return {};
  nvcc.include_dir = InstallAt(Toolkit(), root).headers.dir;

  const std::string help = AnswerOf({nvcc.file, "--help"}, env);
  nvcc.architectures = AllMatches(AllowedValues(help, "gpu-architecture"), R"('compute_(\w+)')");
  absl::c_stable_sort(nvcc.architectures, [](const std::string& a, const std::string& b) {
    return LeadingNumber(a) < LeadingNumber(b);
  });
  nvcc.standards = AllMatches(AllowedValues(help, "std"), R"('c\+\+(\w+)')");
  // The help lists an option as "--long-name (-short-name)", and both names count.
  nvcc.options = AllMatches(help, R"((?:\n--|\(-)([\w-]+))");

  const std::string config =
      os::ReadFile(JoinPath(nvcc.include_dir, "crt/host_config.h")).value_or("");
  nvcc.newest_gcc = LeadingNumber(FirstMatch(config, R"(gcc versions later than (\d+))"));
  const int first_refused_clang =
      LeadingNumber(FirstMatch(config, R"(clang version must be less than (\d+))"));
  nvcc.newest_clang = std::max(first_refused_clang - 1, 0);
  return nvcc;
}

// One way of naming an nvcc.
struct NvccSource {
  absl::string_view name;
  bool is_in_cache = false;
  bool is_root = false;
};

constexpr NvccSource kCacheCompiler = {.name = "CMAKE_CUDA_COMPILER", .is_in_cache = true};
constexpr NvccSource kCacheRoot = {
    .name = "CUDA_TOOLKIT_ROOT_DIR", .is_in_cache = true, .is_root = true};
constexpr NvccSource kCudaCxx = {.name = "CUDACXX"};
constexpr NvccSource kCudaHome = {.name = "CUDA_HOME", .is_root = true};
constexpr NvccSource kCudaPath = {.name = "CUDA_PATH", .is_root = true};
constexpr NvccSource kToolkitRoot = {.name = "CUDAToolkit_ROOT", .is_root = true};
constexpr NvccSource kOnPath = {.name = "PATH"};

std::string ValueOfSource(const NvccSource& source, const CacheEntries& cache,
                          const os::Environment& env) {
  if (source.name == kOnPath.name) return env.FindProgram("nvcc");
  if (source.is_in_cache) return CacheValue(cache, source.name);
  return std::string(env.Get(source.name));
}

// Empty if the source is not set. If it is set but leads to no nvcc, the result is an Nvcc that is
// not found.
std::optional<Nvcc> NvccFrom(const NvccSource& source, const CacheEntries& cache,
                             const os::Environment& env) {
  const std::string value = ValueOfSource(source, cache, env);
  if (value.empty() || absl::EndsWith(value, "NOTFOUND")) return std::nullopt;
  const std::string file = source.is_root ? JoinPath(value, "bin/nvcc") : env.FindProgram(value);
  Nvcc nvcc = NvccAt(file, env);
  std::string name(source.name);
  if (source.is_in_cache) name.insert(0, "CMake's ");
  nvcc.named_by = {name};
  return nvcc;
}

}  // namespace

int Nvcc::NewestAccepted(absl::string_view family) const {
  if (family == "gcc") return newest_gcc;
  if (family == "clang") return newest_clang;
  return 0;
}

Nvcc NvccAt(const std::string& file, const os::Environment& env) {
  if (!os::IsExecutable(file)) return {};
  // `audit` asks about every command of a build, from many threads.
  static std::mutex mutex;
  static auto& by_root = *new std::map<std::string, Nvcc>;
  const std::string root = ToolkitRootOf(file, env);
  const std::lock_guard lock(mutex);
  const auto [known, is_new] = by_root.try_emplace(root);
  if (is_new) known->second = ReadNvcc(root, env);
  return known->second;
}

std::vector<Nvcc> NvccsInSight(const CacheEntries& cache, const os::Environment& env) {
  std::vector<Nvcc> all;
  const auto add = [&](const Nvcc& nvcc) {
    if (!nvcc.found()) return;
    const auto known = absl::c_find_if(
        all, [&](const Nvcc& other) { return os::SameFile(other.file, nvcc.file); });
    if (known == all.end()) {
      all.push_back(nvcc);
    } else {
      Append(known->named_by, nvcc.named_by);
    }
  };
  for (const NvccSource& source :
       {kCacheCompiler, kCacheRoot, kCudaCxx, kCudaHome, kCudaPath, kToolkitRoot, kOnPath}) {
    add(NvccFrom(source, cache, env).value_or(Nvcc()));
  }
  for (const std::string& dir : env.PathDirectories()) {
    if (IsAbsolute(dir)) add(NvccAt(JoinPath(dir, "nvcc"), env));
  }
  for (const std::string& root : RootsInSight(Toolkit(), {}, env)) {
    add(NvccAt(JoinPath(root, "bin/nvcc"), env));
    // A variable may name the toolkit's bin directory by mistake, or nvcc itself.
    const std::string file = Basename(root) == "nvcc" ? root : JoinPath(root, "nvcc");
    add(NvccAt(file, env));
  }
  return all;
}

Nvcc NvccTakenBy(NvccUser user, const CacheEntries& cache, const os::Environment& env) {
  std::vector<NvccSource> order = {kOnPath};
  if (user == NvccUser::kCMake) order = {kCacheCompiler, kCacheRoot, kCudaCxx, kOnPath, kCudaPath};
  if (user == NvccUser::kPyTorch) order = {kCudaHome, kCudaPath, kOnPath};
  for (const NvccSource& source : order) {
    if (std::optional<Nvcc> nvcc = NvccFrom(source, cache, env)) return *std::move(nvcc);
  }
  if (user != NvccUser::kPyTorch) return {};
  return NvccAt(JoinPath(kDefaultToolkit, "bin/nvcc"), env);
}

std::string Describe(const Nvcc& nvcc) {
  std::string details = nvcc.file;
  if (!nvcc.named_by.empty()) {
    absl::StrAppend(&details, ", from ", absl::StrJoin(nvcc.named_by, ", "));
  }
  return absl::StrCat("CUDA ", nvcc.version, " (", details, ")");
}

}  // namespace cushim
