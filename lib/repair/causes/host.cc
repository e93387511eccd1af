// Causes that lie in nvcc's host compiler, or in the machine that it runs on.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/build_system.h"
#include "lib/diagnose/pattern.h"
#include "lib/diagnose/toolchain.h"
#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/parallel.h"
#include "lib/os/process.h"
#include "lib/os/writing.h"
#include "lib/repair/causes/checks.h"  // keep
#include "lib/repair/causes/scene.h"
#include "lib/repair/causes/table.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// Generous for ordinary files, and about what those that use PyTorch or CUTLASS take.
constexpr int64_t kGibPerJob = 4;

// The name by which nvcc runs its host compiler, and what chose it.
std::pair<std::string, std::string> HostChoice(const Scene& scene) {
  const os::Environment& env = scene.env();
  if (scene.runs_nvcc()) {
    const Invocation& invocation = *scene.invocation();
    const char* origin = env.Get("NVCC_CCBIN").empty() ? "nvcc's default" : "NVCC_CCBIN";
    return {HostCompilerOf(invocation, env), invocation.host_compiler.empty() ? origin : "-ccbin"};
  }
  for (const char* variable :
       {scene.system() == BuildSystem::kSetuptools ? "CC" : "CUDAHOSTCXX", "NVCC_CCBIN"}) {
    if (!env.Get(variable).empty()) return {std::string(env.Get(variable)), variable};
  }
  return {"gcc", "nvcc's default"};
}

std::string UseHostCompiler(const Scene& scene, const HostCompiler& compiler) {
  const std::string& file = compiler.file;
  std::string c_compiler = JoinPath(
      Dirname(file), absl::StrReplaceAll(Basename(file), {{"clang++", "clang"}, {"g++", "gcc"}}));
  if (!os::IsExecutable(c_compiler)) c_compiler = file;
  // This variable beats CMake's own option.
  if (scene.system() == BuildSystem::kCMake && !scene.env().Get("CUDAHOSTCXX").empty()) {
    const std::string setting = absl::StrCat("export CUDAHOSTCXX=", ShellQuote(file));
    if (!scene.build().is_cmake)
      return absl::StrCat("configure a new build directory after: ", setting);
    return absl::StrCat("reconfigure: ", setting, "; rm -rf ", ShellQuote(scene.build().path),
                        "/CMakeFiles && cmake ", ShellQuote(scene.build().path));
  }
  if (!scene.env().Get("CUDAHOSTCXX").empty() && scene.system() == BuildSystem::kNone &&
      scene.runs_nvcc() && scene.invocation()->host_compiler == scene.env().Get("CUDAHOSTCXX")) {
    return absl::StrCat("choose it: export CUDAHOSTCXX=", ShellQuote(file));
  }
  return scene.Phrase({.cmake = {absl::StrCat("-DCMAKE_CUDA_HOST_COMPILER=", file)},
                       .meson = {absl::StrCat("-Dcuda_ccbindir=", file)},
                       .setuptools = absl::StrCat("choose it: export CC=", ShellQuote(c_compiler),
                                                  " CXX=", ShellQuote(file)),
                       .flags = absl::StrCat("give nvcc: -ccbin ", ShellQuote(file)),
                       .changes_compiler = true});
}

// Offers an installed compiler that the toolkit accepts, or else a toolkit that accepts `used`.
// No compiler of the `family` may be newer than `limit`.
void OfferHostCompiler(Scene& scene, const HostCompiler& used, const std::string& family, int limit,
                       Finding& finding) {
  for (const HostCompiler& other : InstalledHostCompilers(scene.env())) {
    const int newest =
        other.family == family ? limit : NewestHostCompiler(scene.nvcc(), other.family);
    if (other.major > newest) continue;
    finding.evidence.push_back(absl::StrCat("installed, and fits: ", Describe(other)));
    finding.fix = UseHostCompiler(scene, other);
    return;
  }
  const Nvcc* newer = scene.OtherToolkit([&](const Nvcc& nvcc) {
    return used.major > 0 && used.major <= NewestHostCompiler(nvcc, used.family);
  });
  finding.fix =
      newer != nullptr
          ? scene.UseToolkit(*newer)
          : absl::StrCat(
                "install ",
                limit > 0 ? absl::StrCat(family == "gcc" ? "g++" : family, " ", limit)
                          : "an older g++",
                " and name it with -ccbin, CMAKE_CUDA_HOST_COMPILER or CC; or use a newer toolkit");
}

Words DescribeCompilers(Scene& scene, const HostCompiler& host) {
  const absl::string_view where = scene.log() != nullptr ? " here: " : ": ";
  return {scene.nvcc().found() ? absl::StrCat("nvcc", where, Describe(scene.nvcc())) : "",
          host.file.empty() ? ""
                            : absl::StrCat("host compiler", where, Describe(host), ", from ",
                                           HostChoice(scene).second)};
}

// Whether `nvcc` gets through the system headers that it puts before every source file.
bool CompilesSystemHeaders(const Nvcc& nvcc, const Scene& scene) {
  const absl::StatusOr<os::TemporaryDirectory> scratch =
      os::TemporaryDirectory::Create(scene.env().TemporaryDirectory(), "cushim-");
  if (!scratch.ok()) return false;
  Words command = {
      nvcc.file, "-ptx", "-x", "cu", "/dev/null", "-o", JoinPath(scratch->path(), "empty.ptx")};
  if (scene.runs_nvcc()) Append(command, scene.invocation()->context);
  const std::string directory = scene.runs_nvcc() ? scene.invocation()->directory : ".";
  return os::Capture(command, scene.env(), directory).value_or(os::Captured()).succeeded;
}

// What this process may use, which in a container is less than the machine has.
int64_t MemoryInGib() {
  int64_t kib = 0;
  if (!absl::SimpleAtoi(FirstMatch(os::ReadHead("/proc/meminfo", 256), R"(MemTotal: +(\d+))"),
                        &kib))
    return 0;
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (int64_t bytes = 0; absl::SimpleAtoi(os::ReadHead(file, 32), &bytes))
      kib = std::min(kib, bytes >> 10);
  }
  return (kib + (1 << 19)) >> 20;
}

}  // namespace

Explanation ExplainNewHostCompiler(const Sighting& sighting, Scene& scene) {
  const std::string family = sighting.value() == "clang" ? "clang" : "gcc";
  const HostCompiler host = HostCompilerAt(HostChoice(scene).first, scene.env());
  const int stated = LeadingNumber(sighting.value(1)) - (family == "clang" ? 1 : 0);
  const int limit = stated > 0 ? stated : NewestHostCompiler(scene.nvcc(), family);
  Finding finding = {
      .message = absl::StrCat(
          scene.log() != nullptr ? "the host compiler" : absl::StrCat(host.family, " ", host.major),
          " is too new for the toolkit",
          limit > 0 ? absl::StrCat(", which accepts ", family, " up to ", limit) : ""),
      .evidence = DescribeCompilers(scene, host)};
  OfferHostCompiler(scene, host, family, limit, finding);
  return finding;
}

std::vector<Sighting> PredictNewHostCompiler(Scene& scene) {
  if (!scene.runs_nvcc() || !scene.invocation()->preprocesses() ||
      HasMatch(scene.Arguments(), "-allow-unsupported-compiler|__NV_NO_HOST_COMPILER_CHECK")) {
    return {};
  }
  const HostCompiler host = HostCompilerAt(HostChoice(scene).first, scene.env());
  const int limit = NewestHostCompiler(scene.nvcc(), host.family);
  if (limit == 0 || host.major <= limit) return {};
  return {{{host.family}}};
}

Explanation ExplainHostHeaders(const Sighting& sighting, Scene& scene) {
  const HostCompiler host = HostCompilerAt(HostChoice(scene).first, scene.env());
  int limit = NewestHostCompiler(scene.nvcc(), "gcc");
  // The user's own mistakes show in these headers too.
  if (scene.log() == nullptr &&
      (!scene.runs_nvcc() ||
       (host.major <= limit && !absl::StrContains(sighting.line, "parameter packs"))))
    return std::nullopt;
  const int failing =
      LeadingNumber(FirstMatch(sighting.line, R"(/(?:c\+\+|[\w-]+-linux[\w-]*)/(\d+)[./])"));
  if (failing > 0 && (limit == 0 || limit >= failing)) limit = failing - 1;
  // glibc gives that attribute arguments from gcc 11 on.
  if (absl::StrContains(sighting.line, "__malloc__")) limit = 10;
  Finding finding = {
      .message = absl::StrCat("nvcc cannot parse the headers of ",
                              failing > 0 ? absl::StrCat("gcc ", failing) : "this gcc",
                              ", which is newer than the toolkit"),
      .evidence = DescribeCompilers(scene, host)};
  OfferHostCompiler(scene, host, "gcc", limit, finding);
  return finding;
}

Explanation ExplainNoHostCompiler(const Sighting& sighting, Scene& scene) {
  if (scene.log() == nullptr && !scene.runs_nvcc()) return std::nullopt;
  const auto [name, origin] = HostChoice(scene);
  const HostCompiler host = HostCompilerAt(name, scene.env());
  const bool lacks_cxx = !sighting.values.empty();
  // nvcc also says this when the host compiler refuses one of its options.
  if (scene.log() == nullptr && !lacks_cxx && !host.file.empty()) return std::nullopt;
  Finding finding = {.message = lacks_cxx
                                    ? "nvcc's host compiler is a gcc without the g++ of its version"
                                    : "nvcc cannot run its host compiler",
                     .evidence = DescribeCompilers(scene, host)};
  if (host.file.empty())
    finding.evidence.push_back(absl::StrCat(name, " (from ", origin, ") is not there"));
  const int limit = NewestHostCompiler(scene.nvcc(), "gcc");
  OfferHostCompiler(scene, {}, "gcc", limit, finding);
  return finding;
}

Explanation ExplainGlibc(const Sighting&, Scene& scene) {
  if (scene.log() == nullptr && !scene.runs_nvcc()) return std::nullopt;
  const std::string features = os::ReadFile("/usr/include/features.h").value_or("");
  const std::string minor = FirstMatch(features, R"(define\s+__GLIBC_MINOR__\s+(\d+))");
  const Nvcc& nvcc = scene.nvcc();
  const Nvcc* newer = scene.OtherToolkit([&](const Nvcc& other) {
    return nvcc.found() && IsOlder(nvcc.version, other.version) &&
           CompilesSystemHeaders(other, scene);
  });
  return Finding{
      .message = "the C library's headers are newer than the toolkit can compile",
      .evidence = {nvcc.found() ? absl::StrCat("nvcc: ", Describe(nvcc)) : "",
                   minor.empty() ? ""
                                 : absl::StrCat("/usr/include on this machine is glibc 2.", minor)},
      .fix = newer != nullptr ? scene.UseToolkit(*newer)
                              : "use a newer toolkit, or a host compiler with an older glibc of "
                                "its own, such as conda-forge's gxx_linux-64"};
}

Explanation ExplainKilled(const Sighting&, Scene& scene) {
  const int64_t memory = MemoryInGib();
  const int64_t cores = os::CoreCount();
  const int64_t jobs = std::clamp<int64_t>(memory / kGibPerJob, 1, std::max<int64_t>(cores / 2, 1));
  const std::string asked = FirstMatch(scene.env().Get("MAKEFLAGS"), R"((-j\d*))");
  absl::string_view how = "give make or ninja: -j";
  if (scene.system() == BuildSystem::kCMake) how = "give cmake --build: -j";
  if (scene.system() == BuildSystem::kSetuptools) how = "before the build: export MAX_JOBS=";
  return Finding{
      .message =
          "the compiler was killed or ran out of memory, which too many jobs at once usually cause",
      .evidence = {absl::StrCat("this machine has ", memory, " GiB for ", Count(cores, "core"),
                                asked.empty() ? "" : ", and make has ", asked,
                                "; a large CUDA file can take ", kGibPerJob, " GiB or more")},
      .fix = absl::StrCat("run fewer jobs; ", how, jobs)};
}

}  // namespace cushim
