#include "lib/explain/causes/load.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "lib/explain/causes/configure.h"
#include "lib/explain/causes/driver.h"
#include "lib/explain/causes/extension.h"
#include "lib/explain/context.h"
#include "lib/explain/fixes.h"
#include "lib/explain/log_message.h"
#include "lib/explain/machine.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/packages.h"
#include "lib/locate/python.h"
#include "lib/locate/toolkit_files.h"
#include "lib/locate/torch.h"
#include "lib/locate/version.h"
#include "lib/locate/wheels.h"
#include "lib/os/elf.h"
#include "lib/os/environment.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

std::string KeyOrEmpty(const Library* library) {
  if (library == nullptr) return "";
  return std::string(library->key);
}

// The files in LD_LIBRARY_PATH that match `pattern`: the first of each entry.
Words OnLoaderPath(const std::string& pattern, const DiagnosisContext& context) {
  Words found;
  for (const std::string& dir : os::SearchPathEntries(context.env().Get("LD_LIBRARY_PATH"))) {
    const Words files = context.machine().Glob(dir, pattern);
    if (!files.empty()) found.push_back(files[0]);
  }
  return found;
}

Diagnosis CannotOpen(const Match& match, DiagnosisContext& context) {
  // cuDNN also says "Could not load library" of a part that is there, but does not fit the others.
  if (absl::StrContains(context.message().text, "undefined symbol")) return std::nullopt;
  return NotFoundAtLoad(match["name"], context);
}

// Python packages name the library in words of their own, and not by its file.
Diagnosis CannotLoadByName(const Match& match, DiagnosisContext& context) {
  const Library* library = LibraryNamedIn(match["subject"]);
  if (library == nullptr || library->main_library().empty()) return std::nullopt;
  Finding finding = {
      .id = FindingId::kNotFoundAtLoad,
      .message = absl::StrCat("a program could not load ", library->name,
                              ": it is not on the loader's path, or is of another major version"),
      .fix = absl::StrCat(
          "install the ", library->name,
          " that the program's own documentation names, and add its directory to LD_LIBRARY_PATH"),
      .library = std::string(library->key),
      .stage = Stage::kLoad};
  const std::vector<Install>& installs = context.machine().Installs(*library);
  const auto here =
      absl::c_find_if(installs, [](const Install& install) { return install.binaries.found(); });
  if (here != installs.end()) {
    finding.evidence = {absl::StrCat("on this machine: ", here->binaries.file)};
    finding.fix = LoadFrom(here->binaries.dir());
  }
  finding.evidence.push_back(absl::StrCat(
      "to see which file it asks for: LD_DEBUG=libs COMMAND 2>&1 | grep 'find library=lib",
      library->main_library(), "'"));
  return finding;
}

// The version of `wheel` that the torch in `site` requires, such as "==2.27.7"; empty if there is
// no torch or no such pin.
std::string TorchsPin(const std::string& wheel, const std::string& site, Machine& machine) {
  const Words found = machine.Glob(site, "torch-*.dist-info/METADATA");
  if (found.empty()) return "";
  return FirstMatch(machine.Read(found[0]),
                    absl::StrCat(R"(Requires-Dist: )", wheel, R"( ?\(?(==[\d.]+))"));
}

// The CUDA version whose wheel of the library `name` is needed in `site`; empty if nothing tells.
std::string CudaOfWheel(const std::string& name, const std::string& site, Machine& machine) {
  // These libraries have the CUDA major in their sonames.
  if (HasMatch(name, R"(^lib(?:cudart|cublas|cupti|nvrtc|nvJitLink)\w*\.so\.)"))
    return std::string(MajorOf(VersionInFileName(name)));
  if (site.empty()) return machine.ActiveTorch().value_or(Torch()).cuda_version;
  std::string of_torch = FirstMatch(machine.Read(JoinPath(site, "torch/version.py")),
                                    R"((?m)^cuda\b[^=\n]*= *['"]([\d.]+))");
  if (!of_torch.empty()) return of_torch;
  // Without a torch, the names of the installed wheels tell.
  for (const std::string& wheel : machine.Glob(site, "nvidia_*.dist-info")) {
    std::string major = FirstMatch(wheel, R"(_cu(\d+)-)");
    if (!major.empty()) return major;
  }
  return "";
}

// What follows the wheel's name in the pip command, such as "==2.27.7"; empty if any will do.
std::string VersionSpecifier(const std::string& wheel, const std::string& name,
                             const std::string& site, Machine& machine) {
  if (!site.empty()) {
    std::string pin = TorchsPin(wheel, site, machine);
    if (!pin.empty()) return pin;
  }
  const Library* library = LibraryOfFile(name);
  const std::string version = VersionInFileName(name);
  // Without a pin of torch's, only a library that loads its parts by name, as cuDNN does, is held
  // to the major version in its file name.
  const bool has_own_major = library != nullptr && library->opens_parts && !version.empty();
  if (!has_own_major) return "";
  return absl::StrCat("~=", MajorOf(version), ".0");
}

// Completes a finding about an undefined symbol for a `caller` that pip has installed. The user
// cannot link that again, so the fix is about wheels. `pattern` is a glob for the library's file.
Finding OldCopyForPackage(const std::string& caller, const std::string& pattern, Finding finding,
                          DiagnosisContext& context) {
  const std::string site = SiteOf(caller);
  const std::string stem(LinkNameOf(pattern));
  const Words own = context.machine().Glob(site, absl::StrCat("nvidia/*/lib/", pattern));
  if (!own.empty()) {
    finding.evidence.push_back(absl::StrCat("it loads ", own[0]));
    finding.fix = PipFix(std::string(Basename(own[0])), site, context);
    if (!finding.fix.empty()) return finding;
  }
  finding.evidence.emplace_back(
      "either a copy in LD_LIBRARY_PATH comes first, or an older wheel is installed; one for "
      "another CUDA overwrites the same files");
  finding.evidence.push_back(absl::StrCat("to tell which: ldd ", ShellQuote(caller), " | grep ",
                                          stem, "; pip list | grep -i ", stem));
  finding.fix =
      absl::StrCat("take older copies out of LD_LIBRARY_PATH; or uninstall every wheel of lib",
                   stem, " with pip, and install the one that the package requires");
  return finding;
}

// For a symbol of one of NVIDIA's libraries that the loader could not resolve for the file
// `caller`; empty for any other symbol. The cause is an old copy in LD_LIBRARY_PATH, an old wheel,
// or a caller that was never linked with the library.
Diagnosis UndefinedAtLoad(const Match& match, DiagnosisContext& context) {
  Machine& machine = context.machine();
  const std::string symbol = match["name"];
  const std::string caller = match["caller"];
  const Library* library = LibraryOfSymbol(symbol);
  // The version of a symbol in one of NVIDIA's libraries is the name of that library's file.
  std::string name = match["file"];
  std::string pattern = name;
  const bool names_file = IsNvidiaFile(name);
  if (names_file) {
    library = LibraryOfFile(name);
  } else {
    if (library == nullptr) return std::nullopt;
    name = absl::StrCat("lib", library->main_library(), ".so");
    pattern = name + ".*";
  }
  // MixedParts explains a symbol that one part of a library misses in another.
  if (library != nullptr && library->opens_parts && LibraryOfFile(caller) == library)
    return std::nullopt;
  const auto has_it = [&](const std::string& file) {
    return absl::c_linear_search(machine.SymbolsDefinedBy(file), symbol);
  };
  Finding finding = {
      .id = FindingId::kWrongAtLoad,
      .message = absl::StrCat("the ", name, " that was loaded has no ", symbol,
                              ", so it is older than the one that its caller was built with"),
      .fix =
          "take older copies of it out of LD_LIBRARY_PATH, or upgrade it; `cushim check FILE` "
          "shows which is loaded",
      .library = KeyOrEmpty(library),
      .stage = Stage::kLoad};
  if (context.message().stage == Stage::kLink) finding.stage = Stage::kLink;

  const Words ahead = OnLoaderPath(pattern, context);
  if (!ahead.empty() && !has_it(ahead[0])) {
    finding.evidence = {absl::StrCat(ahead[0], " lacks it, and LD_LIBRARY_PATH entry ",
                                     Dirname(ahead[0]), " puts it ahead of any run path")};
  } else if (!SiteOf(caller).empty()) {
    return OldCopyForPackage(caller, pattern, std::move(finding), context);
  } else if (!names_file) {
    finding.message =
        absl::StrCat("nothing that was loaded defines ", symbol, ": the file is not linked with ",
                     library->name, ", or gets another version");
    finding.fix = absl::StrCat("link it with -l", library->main_library(),
                               "; `cushim check FILE` shows what it loads");
    return finding;
  }
  if (!ahead.empty()) name = std::string(Basename(ahead[0]));
  const Words files = FilesInSight(name, machine);
  const auto good = absl::c_find_if(files, has_it);
  if (good != files.end()) {
    finding.evidence.push_back(absl::StrCat(*good, " has it"));
    finding.fix = LoadFrom(Dirname(*good));
  }
  return finding;
}

Diagnosis VersionNotFound(const Match& match, DiagnosisContext& context) {
  return OldSystemLibrary(match["file"], match["version"], match["caller"], context);
}

// For cuDNN's complaints that its parts are missing or of different versions. Lists the copies on
// this machine, and offers the first that has its parts beside it.
Diagnosis MixedParts(const Match&, DiagnosisContext& context) {
  Machine& machine = context.machine();
  const Library& library = PrimaryLibrary();
  Finding finding = {.id = FindingId::kMixedAtLoad,
                     .message = absl::StrCat("the program did not get all of ", library.name,
                                             " from the one install that it was built for"),
                     .fix =
                         "leave one install, whole, on LD_LIBRARY_PATH; `cushim check FILE` shows "
                         "where each part comes from",
                     .library = std::string(library.key),
                     .stage = Stage::kLoad};
  for (const std::string& file :
       OnLoaderPath(absl::StrCat("lib", library.main_library(), "*.so*"), context)) {
    finding.evidence.push_back(absl::StrCat("LD_LIBRARY_PATH entry ", Dirname(file), " has ",
                                            Basename(machine.RealPath(file))));
  }
  bool has_fix = false;
  for (const Install& install : machine.Installs(library)) {
    if (!install.binaries.found()) continue;
    finding.evidence.push_back(
        absl::StrCat("on this machine: ", Title(library, install.binaries.version), " in ",
                     install.binaries.dir()));
    // A main library that was copied out of its install without the parts often causes this error,
    // so such a directory is never offered.
    const bool has_parts =
        !machine.Glob(install.binaries.dir(), absl::StrCat("lib", library.main_library(), "_*.so*"))
             .empty();
    if (has_fix || !has_parts) continue;
    finding.fix = LoadFrom(install.binaries.dir());
    has_fix = true;
  }
  return finding;
}

std::string FixForPython(const std::string& name, DiagnosisContext& context) {
  constexpr char kOtherBuild[] = "install a build of the Python package that is made for your CUDA";
  const std::string pip = PipFix(name, /*site=*/"", context);
  if (pip.empty()) return absl::StrCat(kOtherBuild, ", or the wheel that has ", name);
  return absl::StrCat(kOtherBuild, "; or ", pip);
}

}  // namespace

Words FilesInSight(const std::string& name, Machine& machine) {
  Words dirs;
  const Library* library = LibraryOfFile(name);
  const Library& owner = library != nullptr ? *library : Toolkit();
  for (const Install& install : machine.Installs(owner)) {
    if (install.binaries.found()) dirs.push_back(install.binaries.dir());
    if (library == nullptr)
      dirs.push_back(JoinPath(AboveTargets(RootOf(install.place())), "extras/CUPTI/lib64"));
  }
  for (const std::string& site : machine.SitePackages())
    Append(dirs, machine.Glob(site, "nvidia/*/lib"));
  Words files;
  for (const std::string& dir : dirs) {
    for (const std::string& file : machine.Glob(dir, name)) {
      if (!IsStub(file)) AddOnce(files, file);
    }
  }
  return files;
}

Finding NotFoundAtLoad(const std::string& name, DiagnosisContext& context) {
  if (IsOneOf(LinkNameOf(name), {"cuda", "nvidia-ml"})) return DriverNotFound(name, context);
  if (HasMatch(name, R"(^lib(?:c10|torch)\w*\.so$)")) return TorchLibraryNotFound(name, context);
  Machine& machine = context.machine();
  const Library* library = LibraryOfFile(name);
  Finding finding = {.id = FindingId::kNotFoundAtLoad,
                     .message = absl::StrCat("a program could not load ", name),
                     .library = KeyOrEmpty(library),
                     .stage = Stage::kLoad};
  if (const Words files = FilesInSight(name, machine); !files.empty()) {
    finding.evidence = {absl::StrCat("on this machine: ", files[0])};
    finding.fix = LoadFrom(Dirname(files[0]));
    return finding;
  }
  const Words others = FilesInSight(absl::StrCat("lib", LinkNameOf(name), ".so.*"), machine);
  finding.fix = absl::StrCat("find or install ", name,
                             ", and add its directory to LD_LIBRARY_PATH or to the run path");
  if (others.empty()) {
    finding.evidence = {"it is in no toolkit, install or wheel that cushim can see"};
  } else {
    finding.evidence = {absl::StrCat("this machine has only other versions, such as ", others[0])};
    finding.fix += ", or rebuild against one of those";
  }
  if (context.log().runs_python && IsNvidiaFile(name)) finding.fix = FixForPython(name, context);
  return finding;
}

Diagnosis OldSystemLibrary(const std::string& file, const std::string& version,
                           const std::string& needed_by, DiagnosisContext& context) {
  Finding finding = {.id = FindingId::kWrongAtLoad, .stage = Stage::kLoad};
  absl::string_view number = version;
  if (absl::ConsumePrefix(&number, "GLIBC_")) {
    const std::string subject = needed_by.empty() ? "the program" : needed_by;
    finding.message = absl::StrCat(subject, " was built for glibc ", number,
                                   " or later, and the system's is older");
    finding.fix = "build it from source on this system, or get a build for an older one";
    return finding;
  }
  if (!HasMatch(version, "^(?:GLIBCXX|CXXABI)_")) return std::nullopt;
  Machine& machine = context.machine();
  finding.message =
      absl::StrCat(file, " is older than the compiler that built the program, and lacks ", version);
  finding.fix = "update that libstdc++ (libstdcxx-ng in conda), or build with an older g++";
  Words files = machine.Glob("/usr", "lib*/libstdc++.so.6");
  Append(files, machine.Glob("/usr/lib", "*/libstdc++.so.6"));
  const absl::string_view conda = context.env().Get("CONDA_PREFIX");
  if (!conda.empty()) files.push_back(JoinPath(conda, "lib/libstdc++.so.6"));
  for (const std::string& other : files) {
    const os::ElfFile elf = machine.ReadElf(other);
    const bool will_do =
        elf.machine == os::HostMachine() && absl::c_linear_search(elf.versions, version);
    if (!will_do || machine.RealPath(other) == machine.RealPath(file)) continue;
    finding.evidence = {absl::StrCat("on this machine, ", other, " has it")};
    finding.fix = absl::StrCat("load that one: export LD_PRELOAD=", ShellQuote(other));
  }
  return finding;
}

std::string PipFix(const std::string& name, const std::string& site, DiagnosisContext& context) {
  Machine& machine = context.machine();
  const std::string cuda = CudaOfWheel(name, site, machine);
  if (!site.empty()) {
    // If two wheels have written the same files in that library's directory, that must be undone
    // first.
    for (const WheelClash& clash : machine.WheelClashes(site)) {
      if (machine.Exists(JoinPath(Dirname(clash.file), name))) return ClashFix(clash, cuda);
    }
  }
  constexpr int kOldestCudaWithWheels = 11;
  if (LeadingNumber(cuda) < kOldestCudaWithWheels) return "";
  const std::string wheel = WheelHolding(name, cuda);
  if (wheel.empty()) return "";
  return absl::StrCat("install its wheel: pip install --force-reinstall --no-deps ", wheel,
                      VersionSpecifier(wheel, name, site, machine));
}

Family LoadCauses() {
  static constexpr Row kRows[] = {
      {Scope::kFailure, R"((?P<name>lib[\w+-]+\.so[.\d]*)(?:: cannot open shared| => not found))",
       CannotOpen},
      {Scope::kInError,
       R"((?:failed to open|[Cc]ould not load (?:dynamic )?library|Library) '?(?P<name>lib[\w+-]+\.so(?:\.\d+)*))",
       CannotOpen},
      {Scope::kInError,
       R"((?P<caller>\S+): undefined symbol: (?P<name>\w+)(?:, version (?P<file>\S+))?)",
       UndefinedAtLoad},
      {Scope::kFailure,
       R"((?P<caller>\S+): symbol (?P<name>\w+),? version (?P<file>\S+) not defined in file)",
       UndefinedAtLoad},
      {Scope::kInError,
       R"((?P<caller>\S+): undefined reference to \W{1,3}(?P<name>__nvJitLink\w+)@+(?P<file>lib[\w.]+))",
       UndefinedAtLoad},
      {Scope::kFailure,
       R"((?P<file>[^\s:]+): version \W{1,3}(?P<version>\w[\w.]+)\W{1,3} not found(?: \(required by (?P<caller>[^)]+))?)",
       VersionNotFound},
      {Scope::kFailure, R"(CUDNN_STATUS_(?:SUBLIBRARY_\w+|VERSION_MISMATCH))", MixedParts},
      {Scope::kInError, R"(libcudnn_\S+: undefined (?:symbol|reference))", MixedParts},
      {Scope::kFailure, R"(Unable to load any of \{libcudnn|Cannot load symbol cudnn)", MixedParts},
      {Scope::kFailure,
       R"(cuDNN version incompatibility|Loaded runtime CuDNN library: [\d.]+ but source was compiled)",
       MixedParts},
      {Scope::kInError,
       R"((?i)(?:could not|couldn't|cannot|can't|unable to|failed to) (?:load|open|dlopen) (?P<subject>(?:\S+ ?){1,3}))",
       CannotLoadByName},
  };
  return {kRows};
}

}  // namespace cushim
