#include "lib/explain/causes/link.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/build/build_system.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/explain/causes/dropped.h"
#include "lib/explain/context.h"
#include "lib/explain/fixes.h"
#include "lib/explain/log_message.h"
#include "lib/explain/machine.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
#include "lib/locate/packages.h"
#include "lib/os/elf.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The first object or archive of a link that holds device code, and whose name has `part`; empty
// if there is none. The context must have an invocation.
std::string CudaObjectOf(absl::string_view part, const DiagnosisContext& context) {
  const Invocation& link = *context.invocation();
  for (const std::string& input : link.link_inputs) {
    if (!IsOneOf(Extension(input), {".o", ".a"}) || !absl::StrContains(input, part)) continue;
    if (absl::StrContains(context.machine().Read(JoinPath(link.directory, input)),
                          "__cudaRegister"))
      return input;
  }
  return "";
}

std::string SetProperty(absl::string_view property, const DiagnosisContext& context) {
  std::string target = context.Target();
  if (target.empty()) target = "TARGET";
  return absl::StrCat("in the project's CMake files, add: set_target_properties(", target,
                      " PROPERTIES ", property, ")");
}

Diagnosis NeedsRelocatableCode(const Match& match, DiagnosisContext& context) {
  Finding finding = {.id = FindingId::kNoDeviceLink,
                     .message = "a kernel that launches another needs relocatable device code",
                     .stage = Stage::kCompile};
  if (!match["function"].empty()) {
    finding.message = absl::StrCat("device code calls ", match["function"],
                                   " in another file, which needs relocatable device code");
  }
  if (context.system() == BuildSystem::kCMake) {
    finding.fix = SetProperty("CUDA_SEPARABLE_COMPILATION ON", context);
  } else {
    finding.fix = Phrase({.flags = "give nvcc: -rdc=true"}, context);
  }
  return finding;
}

Diagnosis DeviceLinkLacksFunction(const Match& match, DiagnosisContext&) {
  return Finding{
      .id = FindingId::kNoDeviceLink,
      .message = absl::StrCat("the device link has no definition of ", match["function"]),
      .fix =
          "compile the file that defines it with -rdc=true too, and link it as an object or a "
          "static library, not a shared one",
      .stage = Stage::kCompile};
}

Diagnosis CondaLinker(const Match& match, DiagnosisContext&) {
  return Finding{
      .id = FindingId::kMissingLibrary,
      .message = absl::StrCat("conda's linker does not look where the system's libraries are, and ",
                              Basename(match["library"]), " needs them"),
      .evidence = {absl::StrCat("the linker: ", match["linker"])},
      .fix = "leave them to the loader, and end the link with: -Xlinker --allow-shlib-undefined",
      .stage = Stage::kLink};
}

Finding LinkedAsC(std::string evidence, const DiagnosisContext& context) {
  Finding finding = {
      .id = FindingId::kLinkedAsC,
      .message = "C++ objects, as all of nvcc's are, were linked without the C++ library",
      .evidence = {std::move(evidence)},
      .fix = "link with g++, or end the link with: -lstdc++",
      .stage = Stage::kLink};
  if (context.system() == BuildSystem::kCMake)
    finding.fix = SetProperty("LINKER_LANGUAGE CXX", context);
  return finding;
}

// Whether the undefined reference is in a shared library. For a symbol of libstdc++, that means
// that libstdc++ is too old, and not that the link left it out.
bool IsNeedOfSharedLibrary(const LogMessage& message) {
  return HasMatch(message.text, R"(\.so[.\d]*: undefined reference)");
}

// For an undefined `symbol` of libstdc++ in a log. Empty if the link was run by a C++ driver, which
// adds libstdc++ by itself.
Diagnosis LogLinksAsC(std::string symbol, DiagnosisContext& context) {
  if (IsNeedOfSharedLibrary(context.message())) return std::nullopt;
  if (HasMatch(context.message().command, R"([gc]\+\+(?:-\d+)? )")) return std::nullopt;
  // The row's pattern captures only the first word of the symbol.
  if (symbol == "operator") symbol = "operator new";
  return LinkedAsC(absl::StrCat(symbol, " is in libstdc++"), context);
}

// For an undefined symbol of libstdc++ in a link here. Empty unless a C driver links an object that
// holds device code.
Diagnosis CommandLinksAsC(DiagnosisContext& context) {
  if (IsNeedOfSharedLibrary(context.message())) return std::nullopt;
  const Invocation& link = *context.invocation();
  if (link.compiler.is_cxx || link.is_nvcc()) return std::nullopt;
  const std::string object = CudaObjectOf(/*part=*/"", context);
  if (object.empty()) return std::nullopt;
  return LinkedAsC(absl::StrCat(object, " is linked by ", link.compiler.word), context);
}

// How to link a library from where the log's toolkit usually has it.
std::string LinkFromLogsToolkit(const std::string& name, const std::string& cache_entry,
                                DiagnosisContext& context) {
  std::string root = context.ToolkitRoot();
  if (root.empty()) root = "TOOLKIT";
  const char* subdirectory = name == "cuda" ? "lib64/stubs" : "lib64";
  const std::string dir = JoinPath(root, subdirectory);
  if (cache_entry.empty())
    return absl::StrCat("end the link with -L", ShellQuote(dir), " -l", name);
  const std::string path = JoinPath(dir, absl::StrCat("lib", name, ".so"));
  return absl::StrCat("give cmake -D", cache_entry, "=", ShellQuote(path));
}

std::string LinkFromPath(const std::string& name, const std::string& path,
                         const std::string& cache_entry, const DiagnosisContext& context) {
  const std::string flags = absl::StrCat("-L", ShellQuote(Dirname(path)), " -l", name);
  Change change = {.setuptools = absl::StrCat("in setup.py's extra_link_args, add: ", flags),
                   .flags = absl::StrCat("end the link with: ", flags)};
  if (!cache_entry.empty()) change.cmake = {absl::StrCat("-D", cache_entry, "=", path)};
  return Phrase(change, context);
}

// The finding for a link that lacks the library `name`, which is the driver's stub or a library of
// the toolkit outside the library table. The fix names the file in a toolkit here, or else the
// package to install. `cache_entry` is where CMake wants its path, if known.
Diagnosis ToolkitLibrary(const std::string& name, DiagnosisContext& context,
                         const std::string& cache_entry = "") {
  const Invocation* link = context.invocation();
  // This machine's shared libraries are of no use to a static link, or to one for another machine.
  if (link != nullptr && (link->is_static || MachineOf(*link) != os::HostMachine()))
    return std::nullopt;
  const std::string file = absl::StrCat("lib", name, ".so");
  const char* what_it_is = ", a library of the toolkit";
  if (name == "cuda") what_it_is = ", the driver, for which the toolkit has a stub";
  Finding finding = {.id = FindingId::kMissingLibrary,
                     .message = absl::StrCat("the build does not find lib", name, what_it_is),
                     .fix = InstallPartFix(file, context.ToolkitRoot(), context.ToolkitVersion()),
                     .stage = Stage::kLink};
  if (context.ToolkitIsElsewhere()) {
    finding.fix = absl::StrCat(LinkFromLogsToolkit(name, cache_entry, context),
                               "; if it is not there, ", finding.fix);
    return finding;
  }
  for (const Install& toolkit : context.machine().Installs(Toolkit())) {
    const std::string path = context.machine().ToolkitFile(toolkit, file);
    if (path.empty()) continue;
    // The repair loop has tried the command's own toolkit already.
    if (link != nullptr) finding.evidence = {"the command's toolkit does not have it"};
    finding.evidence.push_back(
        absl::StrCat("on this machine, ", Title(Toolkit(), toolkit.version()), " has ", path));
    finding.fix = LinkFromPath(name, path, cache_entry, context);
    break;
  }
  return finding;
}

// `name` follows -l, as "cudnn" and ":libcudnn.so.9" do. Null if the table has no such library.
const Library* LibraryOfLinkOption(const std::string& name) {
  if (absl::StartsWith(name, ":")) return LibraryOfFile(name.substr(1));
  return LibraryOfLinkName(name);
}

Diagnosis LinkNameInLog(const Match& match, DiagnosisContext& context) {
  const std::string name = match["link_name"];
  if (const Library* library = LibraryOfLinkOption(name))
    return DroppedFlag({library, Need::Kind::kLinkName, name}, context);
  return MissingNvidiaLibrary(name, context);
}

Diagnosis LinkNameInCommand(const Match& match, DiagnosisContext& context) {
  // The repair loop has dealt with the libraries of the table.
  if (LibraryOfLinkOption(match["link_name"]) != nullptr) return std::nullopt;
  return MissingNvidiaLibrary(match["link_name"], context);
}

// For a shared library on the link whose own dependency was not found. Empty unless that is
// libcuda.
Diagnosis DependencyOnDriver(const Match& match, DiagnosisContext& context) {
  const std::string name = match["soname"];
  if (LibraryOfFile(name) != nullptr || LinkNameOf(name) != "cuda") return std::nullopt;
  return ToolkitLibrary("cuda", context);
}

Diagnosis DependencyInLog(const Match& match, DiagnosisContext& context) {
  const std::string name = match["soname"];
  if (const Library* library = LibraryOfFile(name))
    return DroppedFlag({library, Need::Kind::kSoname, name}, context);
  return DependencyOnDriver(match, context);
}

// For an undefined __fatbinwrap_ symbol. The device link's output has such a reference to each
// object that went into it, so the final link lacks one of those.
Finding NotInFinalLink(const std::string& symbol) {
  const char* lost = "an object";
  const char* fix = "give the final link the same objects as nvcc -dlink";
  if (absl::StrContains(symbol, "cuda_device_runtime")) {
    lost = "the device runtime";
    fix = "end the link with the -lcudadevrt of the toolkit whose nvcc ran";
  }
  return {.id = FindingId::kNoDeviceLink,
          .message = absl::StrCat(lost, " went into the device link, but not into the final link"),
          .fix = fix,
          .stage = Stage::kLink};
}

// Empty unless the symbol is one that nvcc makes for a device link.
Diagnosis SymbolOfDeviceLink(const std::string& symbol, const DiagnosisContext& context) {
  if (absl::StartsWith(symbol, "__cudaRegisterLinkedBinary")) return NoDeviceLink(context);
  if (absl::StartsWith(symbol, "__fatbinwrap_")) return NotInFinalLink(symbol);
  return std::nullopt;
}

bool IsSymbolOfCxxLibrary(const Match& match) {
  return HasMatch(match["version"], "^(?:CXXABI|GLIBCXX)_") ||
         HasMatch(match["symbol"], "^(?:__gxx_personality_v0|__cxa_guard_|operator$)");
}

// Explains an undefined symbol by its owner: a device link, libstdc++, a library of the table, or
// the driver. Empty for any other. A symbol of the last two that is missing at load time is left to
// load.cc.
Diagnosis SymbolInLog(const Match& match, DiagnosisContext& context) {
  const std::string symbol = match["symbol"];
  if (Diagnosis finding = SymbolOfDeviceLink(symbol, context)) return finding;
  if (IsSymbolOfCxxLibrary(match)) return LogLinksAsC(symbol, context);
  if (context.message().stage == Stage::kLoad) return std::nullopt;
  if (const Library* library = LibraryOfSymbol(symbol))
    return DroppedFlag({library, Need::Kind::kSymbol, symbol}, context);
  // The driver's functions are named like these, and a project's own seldom are.
  const bool is_drivers = HasMatch(symbol,
                                   "^cu(?:Init|(?:Ctx|Device|Driver|Event|Func|Get|Launch|Link|Mem|"
                                   "Module|Pointer|Stream|TensorMap)[A-Za-z])");
  if (!is_drivers) return std::nullopt;
  return ToolkitLibrary("cuda", context);
}

Diagnosis SymbolInCommand(const Match& match, DiagnosisContext& context) {
  if (Diagnosis finding = SymbolOfDeviceLink(match["symbol"], context)) return finding;
  if (IsSymbolOfCxxLibrary(match)) return CommandLinksAsC(context);
  return std::nullopt;
}

Diagnosis MissingPic(const Match& match, DiagnosisContext& context) {
  Finding finding = {
      .id = FindingId::kMissingPic,
      .message = "an object that is not position-independent went into a link that needs it to be",

      .fix = Phrase({.cmake = {"-DCMAKE_POSITION_INDEPENDENT_CODE=ON"},
                     .meson = {"-Db_staticpic=true"},
                     .flags = "recompile it with -fPIC, which nvcc takes as: -Xcompiler -fPIC"},
                    context),
      .stage = Stage::kLink};
  if (!match["object"].empty()) finding.evidence = {absl::StrCat("the object: ", match["object"])};
  return finding;
}

// A host compiler's link is cushim's to explain only if the object holds device code.
Diagnosis MissingPicInCommand(const Match& match, DiagnosisContext& context) {
  // The linker names a member of an archive as "libk.a(k.o)".
  const std::string object = match["object"];
  const std::string file = object.substr(0, object.find('('));
  if (!context.runs_nvcc() && CudaObjectOf(Basename(file), context).empty()) return std::nullopt;
  return MissingPic(match, context);
}

std::string WhyUnusable(const std::string& file, Machine& machine) {
  const std::string built_for = machine.ReadElf(file).machine;
  if (!built_for.empty())
    return absl::StrCat("it is built for ", built_for, ", and this machine is ", os::HostMachine());
  if (machine.Exists(file)) return "it is not an ELF file";
  return "not checked: the file, which is not on this machine";
}

// For a library file that the linker or the loader refuses to read. Empty unless the table has that
// library.
Diagnosis UnusableFile(const Match& match, DiagnosisContext& context) {
  Machine& machine = context.machine();
  const std::string file = match["file"];
  const Library* library = LibraryOfFile(file);
  if (library == nullptr) return std::nullopt;
  Finding finding = {
      .id = FindingId::kWrongMachine,
      .message = absl::StrCat(file, " is damaged, or is for another kind of machine"),
      .evidence = {WhyUnusable(file, machine)},
      .fix = absl::StrCat("unpack the ", library->name,
                          " for this machine again; copy it with cp -a, which keeps its symlinks"),
      .library = std::string(library->key),
      .stage = Stage::kLink};
  const std::optional<Install> other =
      context.WorkingInstall(*library, [&](const Install& install) {
        return install.binaries.found() && install.binaries.RunsOn(os::HostMachine()) &&
               install.binaries.dir() != machine.RealPath(Dirname(file));
      });
  if (other) {
    finding.evidence.push_back(absl::StrCat("on this machine: ", other->binaries.file));
    finding.fix = UseInstall(*other, context);
  }
  return finding;
}

}  // namespace

Diagnosis MissingNvidiaLibrary(const std::string& link_name, DiagnosisContext& context,
                               const std::string& cache_entry) {
  if (IsOneOf(link_name, {"cublas_device", "nppi", "nppicom", "nvgraph"})) {
    return Finding{
        .id = FindingId::kMissingApi,
        .message = absl::StrCat("the build wants lib", link_name,
                                ", which no toolkit has had since CUDA 10"),
        .fix = "use a newer version of the project, and of CMake if its FindCUDA asks for it",
        .stage = Stage::kLink};
  }
  if (IsOneOf(link_name, {"nvcuvid", "nvidia-encode"})) {
    return Finding{.id = FindingId::kMissingLibrary,
                   .message = absl::StrCat("the build does not find lib", link_name,
                                           ", which comes with the driver and not the toolkit"),
                   .fix =
                       "name the driver's file, which `ldconfig -p` lists, or the stub in NVIDIA's "
                       "Video Codec SDK",
                   .stage = Stage::kLink};
  }
  if (!IsOtherNvidiaLibrary(link_name)) return std::nullopt;
  return ToolkitLibrary(link_name, context, cache_entry);
}

Finding NoDeviceLink(const DiagnosisContext& context) {
  Finding finding = {
      .id = FindingId::kNoDeviceLink,
      .message = "objects compiled with -rdc or -dc were linked without a device link",
      .fix = "link with nvcc; or run `nvcc -dlink OBJECTS -o dlink.o`, and add dlink.o to the link",
      .stage = Stage::kLink};
  // An extension links with the symbol undefined, and fails only when it is imported.
  const bool is_extension = context.system() == BuildSystem::kSetuptools ||
                            absl::StrContains(context.message().text, "ImportError");
  if (is_extension) finding.fix = "in setup.py, give CUDAExtension: dlink=True";
  if (context.system() == BuildSystem::kCMake)
    finding.fix =
        SetProperty("CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON", context);
  return finding;
}

Family LinkCauses() {
  static constexpr Row kRows[] = {
      {Scope::kInError,
       R"(Unresolved extern function '(?P<function>\w+)|requires separate compilation mode)",
       NeedsRelocatableCode},
      {Scope::kInError, R"(nvlink error +: Undefined reference to '(?P<function>\w+))",
       DeviceLinkLacksFunction},
      {Scope::kInError,
       R"((?P<linker>\S*(?:compiler_compat/|-conda\w*-linux-gnu[-/](?:bin/)?)ld): (?P<library>\S*lib(?:cu|nv|nccl|npp)\S*\.so[.\d]*): undefined reference to \W{1,3}(?:.*@(?:GLIBC|CXXABI|GCC_)|dl[a-z]+\W|shm_|pthread_))",
       CondaLinker},
      {Scope::kFailure,
       R"((?P<file>[^\s:]*lib\w+\.so[.\d]*): (?:file (?:format )?not recognized|error adding symbols: [Ff]ile in wrong format|invalid ELF header|file too short|wrong ELF class))",
       UnusableFile},
      {Scope::kFailure,
       R"((?:(?:cannot find|unable to find library) -l|mold: \w+: library not found: )(?P<link_name>:?[\w.+-]+))",
       LinkNameInLog, LinkNameInCommand},
      {Scope::kInError, R"(: warning: (?P<soname>lib[\w+-]+\.so[.\d]*), needed by .* not found)",
       DependencyInLog, DependencyOnDriver},
      // A symbol with a parameter list is somebody's C++ function, and does not match.
      {Scope::kInError,
       R"(undefined (?:reference to(?: symbol)?|symbol:) \W{0,3}(?P<symbol>\w+)(?:@+(?P<version>[\w.]+)|[^\w(<:]|$))",
       SymbolInLog, SymbolInCommand},
      {Scope::kInError, R"((?:(?P<object>[^\s:]+): )?relocation R_\w+ .*recompile with -fPI[CE])",
       MissingPic, MissingPicInCommand},
  };
  return {kRows};
}

}  // namespace cushim
