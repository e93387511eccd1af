// Causes that show when a program starts or first uses the GPU.
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/pattern.h"
#include "lib/diagnose/toolchain.h"
#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/os/elf.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/repair/causes/checks.h"  // keep
#include "lib/repair/causes/elsewhere.h"
#include "lib/repair/causes/scene.h"
#include "lib/repair/causes/table.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

std::string DescribeDriver() {
  const std::string version =
      FirstMatch(os::ReadHead("/proc/driver/nvidia/version", 512), R"( (\d+\.\d+[.\d]*) )");
  return version.empty() ? "this machine has no NVIDIA kernel driver loaded"
                         : absl::StrCat("this machine's kernel driver is ", version);
}

// The entries of LD_LIBRARY_PATH that hold a file matching `pattern`, each with that file.
std::vector<std::pair<std::string, std::string>> OnLoaderPath(const Scene& scene,
                                                              const std::string& pattern) {
  std::vector<std::pair<std::string, std::string>> found;
  for (const std::string& dir : os::SearchPathEntries(scene.env().Get("LD_LIBRARY_PATH"))) {
    if (const Words files = os::Glob(dir, pattern); !files.empty())
      found.emplace_back(dir, files[0]);
  }
  return found;
}

}  // namespace

Explanation ExplainNoDriver(const Sighting& sighting, Scene& scene) {
  const bool is_stub = sighting.value() == "stub";
  const std::string name = is_stub || sighting.values.empty() ? "libcuda.so.1" : sighting.value();
  Finding finding = {
      .message =
          is_stub ? "the program loaded the toolkit's stub of libcuda, which is only for linking"
                  : absl::StrCat(
                        name, " comes with the NVIDIA driver, not the toolkit, and was not found"),
      .evidence = {DescribeDriver()},
      .fix = "install the NVIDIA driver, or start the container with --gpus all"};
  if (is_stub) {
    finding.fix = "take the stubs directory out of LD_LIBRARY_PATH and the run path";
    for (const auto& [dir, file] : OnLoaderPath(scene, "libcuda.so*"))
      finding.evidence.push_back(absl::StrCat("LD_LIBRARY_PATH has ", file));
    return finding;
  }
  for (const char* pattern : {"usr/lib/wsl/lib", "usr/local/nvidia/lib64", "run/opengl-driver/lib",
                              "usr/local/cuda*/compat"}) {
    for (const std::string& dir : os::Glob("/", pattern)) {
      if (!os::IsFile(JoinPath(dir, name))) continue;
      finding.evidence.push_back(absl::StrCat(dir, " has it"));
      finding.fix = LoadFromFix(dir);
      return finding;
    }
  }
  return finding;
}

Explanation ExplainOldDriver(const Sighting& sighting, Scene& scene) {
  const bool is_split = HasMatch(sighting.line, "mismatch|combination");
  Finding finding = {
      .message =
          is_split
              ? "the driver's libraries and its kernel module are of different versions"
              : "the driver is missing, or older than the CUDA that the program was built with",
      .evidence = {DescribeDriver()},
      .fix = is_split ? "reboot after a driver upgrade, and take any compat directory out of "
                        "LD_LIBRARY_PATH"
                      : "upgrade the driver, or build with a toolkit no newer than the CUDA "
                        "version that nvidia-smi shows"};
  Append(finding.evidence, ListToolkits(scene));
  return finding;
}

Explanation ExplainOldLibrary(const Sighting& sighting, Scene& scene) {
  const std::string symbol = sighting.value();
  const bool names_file = HasMatch(sighting.value(1), "^lib(?:cu|nv|npp|nccl)");
  const Library* library = names_file ? LibraryOfFile(sighting.value(1)) : LibraryOfSymbol(symbol);
  if (!names_file && library == nullptr) return std::nullopt;
  const std::string name =
      names_file ? sighting.value(1) : absl::StrCat("lib", library->main_library(), ".so");
  const auto has_it = [&](const std::string& file) {
    return absl::c_linear_search(os::ReadSymbols(file).defined, symbol);
  };
  Finding finding = {
      .message = absl::StrCat("the ", name, " that was loaded has no ", symbol,
                              ", so it is older than the one that its caller was built with"),
      .fix =
          "take older copies of it out of LD_LIBRARY_PATH, or upgrade it; `cushim check FILE` "
          "shows which is loaded",
      .library = library != nullptr ? std::string(library->key) : ""};
  for (const auto& [dir, file] :
       OnLoaderPath(scene, names_file ? name : absl::StrCat(name, ".*"))) {
    if (has_it(file)) break;
    finding.evidence.push_back(absl::StrCat(file, " lacks it, and LD_LIBRARY_PATH entry ", dir,
                                            " puts it ahead of any run path"));
  }
  if (!names_file && finding.evidence.empty()) {
    finding.message =
        absl::StrCat("nothing that was loaded defines ", symbol, ": the file is not linked with ",
                     library->name, ", or gets another version");
    finding.fix = absl::StrCat("link it with -l", library->main_library(),
                               "; `cushim check FILE` shows what it loads");
    return finding;
  }
  const Words files = FilesInSight(name, scene);
  if (const auto good = absl::c_find_if(files, has_it); good != files.end()) {
    finding.evidence.push_back(absl::StrCat(*good, " has it"));
    finding.fix = LoadFromFix(Dirname(*good));
  }
  return finding;
}

Explanation ExplainUnloadable(const Sighting& sighting, Scene& scene) {
  const std::string name = sighting.value();
  // The log scanner reports those in the library table, with their target and variables.
  if (LibraryOfFile(name) != nullptr) return std::nullopt;
  Finding finding = {.message = absl::StrCat("a program could not load ", name)};
  SayWhereToLoad(name, scene, finding);
  return finding;
}

Explanation ExplainOldCxxLibrary(const Sighting& sighting, Scene& scene) {
  const std::string version = sighting.value(1);
  Finding finding = {
      .message =
          absl::StrCat(sighting.value(),
                       " is older than the compiler that built the program, and lacks ", version),
      .fix = "update that libstdc++ (libstdcxx-ng in conda), or build with an older g++"};
  Words files = os::Glob("/usr", "lib*/libstdc++.so.6");
  Append(files, os::Glob("/usr/lib", "*/libstdc++.so.6"));
  if (const std::string conda(scene.env().Get("CONDA_PREFIX")); !conda.empty())
    files.push_back(JoinPath(conda, "lib/libstdc++.so.6"));
  for (const std::string& file : files) {
    const os::ElfFile elf = os::ReadElf(file).value_or(os::ElfFile());
    if (elf.machine != os::HostMachine() || !absl::c_linear_search(elf.versions, version) ||
        os::SameFile(file, sighting.value()))
      continue;
    finding.evidence = {absl::StrCat("on this machine, ", file, " has it")};
    finding.fix = absl::StrCat("load that one: export LD_PRELOAD=", ShellQuote(file));
  }
  return finding;
}

Explanation ExplainOldCLibrary(const Sighting& sighting, Scene&) {
  const std::string file = FirstMatch(sighting.line, R"(required by ([^)]+))");
  return Finding{
      .message = absl::StrCat(file.empty() ? "the program" : file, " was built for glibc ",
                              sighting.value(), " or later, and the system's is older"),
      .fix = "build it from source on this system, or get a build for an older one"};
}

Explanation ExplainMixedParts(const Sighting&, Scene& scene) {
  const Library& library = PrimaryLibrary();
  Finding finding = {.message = absl::StrCat("the program did not get all of ", library.name,
                                             " from the one install that it was built for"),
                     .fix =
                         "leave one install, whole, on LD_LIBRARY_PATH; `cushim check FILE` shows "
                         "where each part comes from",
                     .library = std::string(library.key)};
  for (const auto& [dir, file] :
       OnLoaderPath(scene, absl::StrCat("lib", library.main_library(), "*.so*"))) {
    finding.evidence.push_back(
        absl::StrCat("LD_LIBRARY_PATH entry ", dir, " has ", Basename(os::RealPath(file))));
  }
  std::vector<Install> installs = InstallsInSight(library, scene);
  std::erase_if(installs, [](const Install& install) { return !install.binaries.found(); });
  for (const Install& install : installs) {
    finding.evidence.push_back(
        absl::StrCat("on this machine: ", Title(library, install.binaries.version), " in ",
                     install.binaries.dir()));
  }
  // The main library alone, copied out of its install, is a usual cause and so no cure.
  const auto whole = absl::c_find_if(installs, [&](const Install& install) {
    return !os::Glob(install.binaries.dir(), absl::StrCat("lib", library.main_library(), "_*.so*"))
                .empty();
  });
  if (whole != installs.end()) finding.fix = LoadFromFix(whole->binaries.dir());
  return finding;
}

}  // namespace cushim
