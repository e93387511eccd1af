#include "lib/explain/causes/link.h"

#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/build/build_system.h"
#include "lib/build/target.h"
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

// The first object or archive of a link that holds device code, and whose name has `part`.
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
  const std::string target =
      context.invocation() != nullptr ? TargetOf(*context.invocation()) : context.message().target;
  return absl::StrCat("in the project's CMake files, add: set_target_properties(",
                      target.empty() ? "TARGET" : target, " PROPERTIES ", property, ")");
}

Diagnosis NeedsRelocatableCode(const Match& match, DiagnosisContext& context) {
  const std::string function = match["function"];
  return Finding{
      .id = FindingId::kNoDeviceLink,
      .message = function.empty()
                     ? "a kernel that launches another needs relocatable device code"
                     : absl::StrCat("device code calls ", function,
                                    " in another file, which needs relocatable device code"),
      .fix = context.system() == BuildSystem::kCMake
                 ? SetProperty("CUDA_SEPARABLE_COMPILATION ON", context)
                 : Phrase({.flags = "give nvcc: -rdc=true"}, context),
      .stage = Stage::kCompile};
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

Diagnosis LinkedAsC(const std::string& symbol, DiagnosisContext& context) {
  const LogMessage& message = context.message();
  // A library's own need says that libstdc++ is old, and not that it was left out.
  if (HasMatch(message.text, R"(\.so[.\d]*: undefined reference)")) return std::nullopt;
  Finding finding = {
      .id = FindingId::kLinkedAsC,
      .message = "C++ objects, as all of nvcc's are, were linked without the C++ library",
      .evidence = {absl::StrCat(symbol, " is in libstdc++")},
      .fix = context.system() == BuildSystem::kCMake
                 ? SetProperty("LINKER_LANGUAGE CXX", context)
                 : "link with g++, or end the link with: -lstdc++",
      .stage = Stage::kLink};
  if (const Invocation* link = context.invocation()) {
    const std::string object =
        link->compiler.is_cxx || link->is_nvcc() ? "" : CudaObjectOf("", context);
    if (object.empty()) return std::nullopt;
    finding.evidence = {absl::StrCat(object, " is linked by ", link->compiler.word)};
  } else if (HasMatch(message.command, R"([gc]\+\+(?:-\d+)? )")) {
    return std::nullopt;
  }
  return finding;
}

// In the launcher, the command's own toolkit has been tried already.
Diagnosis ToolkitLibrary(const std::string& name, DiagnosisContext& context,
                         const std::string& cache_entry = "") {
  if (const Invocation* link = context.invocation();
      link != nullptr && (link->is_static || MachineOf(*link) != os::HostMachine()))
    return std::nullopt;
  const std::string file = absl::StrCat("lib", name, ".so");
  Finding finding = {
      .id = FindingId::kMissingLibrary,
      .message = absl::StrCat("the build does not find lib", name,
                              name == "cuda" ? ", the driver, for which the toolkit has a stub"
                                             : ", a library of the toolkit"),
      .fix = InstallPartFix(file, context.ToolkitRoot(), context.ToolkitVersion()),
      .stage = Stage::kLink};
  if (context.log() != nullptr && context.log()->names_toolkit() && !context.nvcc().found()) {
    const std::string root = context.ToolkitRoot().empty() ? "TOOLKIT" : context.ToolkitRoot();
    const std::string dir = JoinPath(root, name == "cuda" ? "lib64/stubs" : "lib64");
    finding.fix = absl::StrCat(
        cache_entry.empty()
            ? absl::StrCat("end the link with -L", ShellQuote(dir), " -l", name)
            : absl::StrCat("give cmake -D", cache_entry, "=", ShellQuote(JoinPath(dir, file))),
        "; if it is not there, ", finding.fix);
    return finding;
  }
  for (const Install& toolkit : context.machine().Installs(Toolkit())) {
    const std::string path = context.machine().ToolkitFile(toolkit, file);
    if (path.empty()) continue;
    finding.evidence = {
        context.log() == nullptr ? "the command's toolkit does not have it" : "",
        absl::StrCat("on this machine, ", Title(Toolkit(), toolkit.version()), " has ", path)};
    const std::string flags = absl::StrCat("-L", ShellQuote(Dirname(path)), " -l", name);
    Change change = {.setuptools = absl::StrCat("in setup.py's extra_link_args, add: ", flags),
                     .flags = absl::StrCat("end the link with: ", flags)};
    if (!cache_entry.empty()) change.cmake = {absl::StrCat("-D", cache_entry, "=", path)};
    finding.fix = Phrase(change, context);
    break;
  }
  return finding;
}

Diagnosis LibraryNotFound(const Match& match, DiagnosisContext& context) {
  const std::string name = match["link_name"];
  const Library* library =
      absl::StartsWith(name, ":") ? LibraryOfFile(name.substr(1)) : LibraryOfLinkName(name);
  if (library != nullptr) return DroppedFlag({library, Need::Kind::kLinkName, name}, context);
  return MissingNvidiaLibrary(name, context);
}

Diagnosis DependencyNotFound(const Match& match, DiagnosisContext& context) {
  const std::string name = match["soname"];
  if (const Library* library = LibraryOfFile(name))
    return DroppedFlag({library, Need::Kind::kSoname, name}, context);
  return LinkNameOf(name) == "cuda" ? ToolkitLibrary("cuda", context) : std::nullopt;
}

// The device link's output refers to each object that went into it, by the name of its source.
Finding NotInFinalLink(const std::string& symbol) {
  const bool is_runtime = absl::StrContains(symbol, "cuda_device_runtime");
  return {.id = FindingId::kNoDeviceLink,
          .message = absl::StrCat(is_runtime ? "the device runtime" : "an object",
                                  " went into the device link, but not into the final link"),
          .fix = is_runtime ? "end the link with the -lcudadevrt of the toolkit whose nvcc ran"
                            : "give the final link the same objects as nvcc -dlink",
          .stage = Stage::kLink};
}

Diagnosis UndefinedReference(const Match& match, DiagnosisContext& context) {
  const std::string symbol = match["symbol"];
  if (absl::StartsWith(symbol, "__cudaRegisterLinkedBinary")) return NoDeviceLink(context);
  if (absl::StartsWith(symbol, "__fatbinwrap_")) return NotInFinalLink(symbol);
  const bool is_of_cxx_library =
      HasMatch(match["version"], "^(?:CXXABI|GLIBCXX)_") ||
      HasMatch(symbol, "^(?:__gxx_personality_v0|__cxa_guard_|operator$)");
  if (is_of_cxx_library) return LinkedAsC(symbol == "operator" ? "operator new" : symbol, context);
  if (context.message().stage == Stage::kLoad) return std::nullopt;
  if (const Library* library = LibraryOfSymbol(symbol))
    return DroppedFlag({library, Need::Kind::kSymbol, symbol}, context);
  // The driver's functions are named like these, and a project's own seldom are.
  const bool is_drivers = HasMatch(symbol,
                                   "^cu(?:Init|(?:Ctx|Device|Driver|Event|Func|Get|Launch|Link|Mem|"
                                   "Module|Pointer|Stream|TensorMap)[A-Za-z])");
  return is_drivers && context.log() != nullptr ? ToolkitLibrary("cuda", context) : std::nullopt;
}

Diagnosis MissingPic(const Match& match, DiagnosisContext& context) {
  const std::string object = match["object"];
  const bool is_of_other_code =
      context.invocation() != nullptr && !context.runs_nvcc() &&
      CudaObjectOf(Basename(object.substr(0, object.find('('))), context).empty();
  if (is_of_other_code) return std::nullopt;
  return Finding{
      .id = FindingId::kMissingPic,
      .message = "an object that is not position-independent went into a link that needs it to be",
      .evidence = {object.empty() ? "" : absl::StrCat("the object: ", object)},
      .fix = Phrase({.cmake = {"-DCMAKE_POSITION_INDEPENDENT_CODE=ON"},
                     .meson = {"-Db_staticpic=true"},
                     .flags = "recompile it with -fPIC, which nvcc takes as: -Xcompiler -fPIC"},
                    context),
      .stage = Stage::kLink};
}

Diagnosis UnusableFile(const Match& match, DiagnosisContext& context) {
  Machine& machine = context.machine();
  const std::string file = match["file"];
  const Library* library = LibraryOfFile(file);
  if (library == nullptr) return std::nullopt;
  const std::string built_for = machine.ReadElf(file).machine;
  Finding finding = {
      .id = FindingId::kWrongMachine,
      .message = absl::StrCat(file, " is damaged, or is for another kind of machine"),
      .evidence = {machine.Exists(file) ? "it is not an ELF file"
                                        : "not checked: the file, which is not on this machine"},
      .fix = absl::StrCat("unpack the ", library->name,
                          " for this machine again; copy it with cp -a, which keeps its symlinks"),
      .library = std::string(library->key),
      .stage = Stage::kLink};
  if (!built_for.empty())
    finding.evidence = {
        absl::StrCat("it is built for ", built_for, ", and this machine is ", os::HostMachine())};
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
       LibraryNotFound},
      {Scope::kInError, R"(: warning: (?P<soname>lib[\w+-]+\.so[.\d]*), needed by .* not found)",
       DependencyNotFound},
      // With a parameter list, it is somebody's C++ function.
      {Scope::kInError,
       R"(undefined (?:reference to(?: symbol)?|symbol:) \W{0,3}(?P<symbol>\w+)(?:@+(?P<version>[\w.]+)|[^\w(<:]|$))",
       UndefinedReference},
      {Scope::kInError, R"((?:(?P<object>[^\s:]+): )?relocation R_\w+ .*recompile with -fPI[CE])",
       MissingPic},
  };
  return {kRows};
}

}  // namespace cushim
