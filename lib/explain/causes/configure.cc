#include "lib/explain/causes/configure.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "lib/build/build_system.h"
#include "lib/build/project_options.h"
#include "lib/explain/causes/link.h"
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
#include "lib/locate/naming.h"
#include "lib/locate/nvcc.h"
#include "lib/locate/packages.h"
#include "lib/locate/version.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// Whether the install has its headers, and its binaries if the library has any.
bool IsWhole(const Install& install) {
  return install.headers.found() &&
         (install.binaries.found() || install.library->main_library().empty());
}

// The fix that makes the configure step find `install`. `text` is the message of the miss, which
// may name the project's variables.
std::string HowToTake(const Install& install, absl::string_view text,
                      const DiagnosisContext& context) {
  const Library& library = *install.library;
  if (library.is_standalone() && install.binaries.found()) {
    const Build& build = context.build();
    const ProjectOptions options = BuildSystem::Of(build).OptionsAbout(library, build);
    if (options.has_missed) {
      const std::string command = CommandToTake(install, options, build);
      if (!command.empty()) return "reconfigure: " + command;
    }
    // The variables that a log names may only hold the results of a search, which -D cannot set.
    // `run` sets every variable that guides such a search.
    return absl::StrCat("configure a new build directory under: ", ShellJoin(UnderRunWith(install)),
                        " COMMAND");
  }
  Words options;
  for (const std::string& name : AllMatches(text, R"((\w+_(?:LIBRAR|INCLUDE)\w*))")) {
    const std::optional<PathOption> option = PathOptionNamed(name, library);
    if (option) options.push_back(absl::StrCat("-D", name, "=", PathFor(option->kind, install)));
  }
  if (options.empty()) return UseInstall(install, context);
  return "give cmake: " + ShellJoin(options);
}

// The finding for a library that a configure step did not find. The fix names a whole install on
// this machine, or else says what to install.
Finding Missed(const Library& library, DiagnosisContext& context) {
  Finding finding = {.id = FindingId::kConfigureMissed,
                     .message = absl::StrCat("the configure step did not find ", library.name),
                     .library = std::string(library.key),
                     .stage = Stage::kConfigure};
  const bool is_standalone = library.is_standalone();
  // A part of this machine's toolkit is of no use to a log whose toolkit is not here.
  const bool is_of_other_toolkit =
      !is_standalone && !context.nvcc().found() && !context.ToolkitRoot().empty();
  std::optional<Install> install = context.machine().InstallInUse(library, /*via=*/nullptr);
  if (!IsWhole(*install)) install = context.WorkingInstall(library, IsWhole);
  if (install && !is_of_other_toolkit) {
    finding.evidence = {absl::StrCat("on this machine: ", TitleAndPlace(*install))};
    finding.fix = HowToTake(*install, context.message().text, context);
  } else if (is_standalone) {
    finding.evidence = {
        absl::StrCat("this machine has no ", library.name, " with its development files")};
    finding.fix = absl::StrCat(
        "install ", library.name,
        " with its development files, and configure a new build directory under `cushim run`");
  } else {
    finding.fix =
        InstallPartFix(library.main_header(), context.ToolkitRoot(), context.ToolkitVersion());
  }
  return finding;
}

// Whether a message that something was not found comes from a configure step, and not from a
// running program. Without a known stage, it must have the form of Meson's, CMake's or autoconf's
// lines, or name a header or a CMake variable.
bool IsOfConfigureStep(const LogMessage& message) {
  if (message.stage != Stage::kUnknown) return message.stage == Stage::kConfigure;
  return BuildSystemOfLine(message.text) >= BuildSystem::kMeson ||
         HasMatch(message.text, R"(^-- |^checking |\w\.h\b|[A-Z]\w*_(?:LIBRARY|INCLUDE_DIRS?)\b)");
}

// Projects report a miss in words of their own, so any such message counts if it names a library.
Diagnosis MissedLibrary(const Match& match, DiagnosisContext& context) {
  const Library* library = LibraryNamedIn(match["subject"]);
  if (library == nullptr || !IsOfConfigureStep(context.message())) return std::nullopt;
  return Missed(*library, context);
}

// For a cache entry that CMake left NOTFOUND, if its library is not in the table. FindCUDA has an
// entry CUDA_NAME_LIBRARY for each library of the toolkit, and CUDA_CUDA_LIBRARY for the driver.
Diagnosis EmptyEntryOutsideTable(const Match& match, DiagnosisContext& context) {
  const std::string entry = match["subject"];
  if (LibraryNamedIn(entry) != nullptr) return std::nullopt;
  std::string link_name = FirstMatch(entry, R"(^CUDA_(\w+)_LIBRARY$)");
  if (link_name == "CUDA") link_name = "cuda";
  Diagnosis finding = MissingNvidiaLibrary(link_name, context, entry);
  if (finding) finding->stage = Stage::kConfigure;
  return finding;
}

Diagnosis EmptyCacheEntry(const Match& match, DiagnosisContext& context) {
  if (LibraryNamedIn(match["subject"]) != nullptr) return MissedLibrary(match, context);
  return EmptyEntryOutsideTable(match, context);
}

// For a project that demands a newer version of a standalone library. Empty for any other name.
Diagnosis OldInstall(const Match& match, DiagnosisContext& context) {
  const Library* library = LibraryNamedIn(match["name"]);
  if (library == nullptr || library->is_of_toolkit()) return std::nullopt;
  const std::string wanted = Title(*library, match["wanted"]);
  Finding finding = {.id = FindingId::kMissingApi,
                     .message = absl::StrCat("the project needs ", wanted,
                                             " or later, and the build found an older one or none"),
                     .fix = absl::StrCat("install ", wanted, " or later, and name it in ",
                                         library->prefix, "_ROOT"),
                     .library = std::string(library->key),
                     .stage = Stage::kConfigure};
  // In a compiler's output, the demand is an #error of the project's.
  if (context.invocation() != nullptr) finding.stage = Stage::kCompile;
  for (const Install& install : context.machine().Installs(*library))
    finding.evidence.push_back(absl::StrCat("on this machine: ", TitleAndPlace(install)));
  const auto is_new_enough = [&](const Install& install) {
    return IsWhole(install) && !IsOlder(install.version(), match["wanted"]);
  };
  if (const std::optional<Install> newer = context.WorkingInstall(*library, is_new_enough))
    finding.fix = UseInstall(*newer, context);
  return finding;
}

// Whether the toolkit has a library of this name, in any layout.
bool HasLibrary(const Nvcc& nvcc, const std::string& name, Machine& machine) {
  constexpr const char* kDirs[] = {
      "lib*",           "lib*/stubs", "targets/*/lib", "targets/*/lib/stubs", "extras/CUPTI/lib64",
      "lib/*-linux-gnu"};
  return absl::c_any_of(kDirs, [&](const char* dir) {
    return !machine.Glob(nvcc.root, absl::StrCat(dir, "/lib", name, ".*")).empty();
  });
}

Diagnosis NoOldNvtx(const Match&, DiagnosisContext& context) {
  Finding finding = {
      .id = FindingId::kMissingApi,
      .message =
          "the project wants libnvToolsExt, which newer toolkits replace with the headers in nvtx3",
      .fix =
          "link CUDA::nvtx3 in its place and include nvtx3/nvToolsExt.h, or use a newer version of "
          "the project or of PyTorch",
      .stage = Stage::kConfigure};
  for (const Nvcc& nvcc : context.machine().Nvccs()) {
    if (!HasLibrary(nvcc, "nvToolsExt", context.machine()) || !context.Works(nvcc)) continue;
    finding.evidence = {absl::StrCat("on this machine, ", Describe(nvcc), " has it")};
    finding.fix = UseToolkit(nvcc, context);
    break;
  }
  return finding;
}

// For a target CUDA::NAME that CMake does not know. Either the toolkit lacks that library, or the
// project has not called find_package(CUDAToolkit).
Diagnosis MissingTarget(const Match& match, DiagnosisContext& context) {
  const std::string target = match["target"];
  if (target == "nvToolsExt") return NoOldNvtx(match, context);
  // CUDA::nvtx3 and CUDA::toolkit stand for no library file.
  if (IsOneOf(target, {"nvtx3", "toolkit"})) return std::nullopt;
  // FindCUDAToolkit names most targets after the library's file.
  const std::string name =
      absl::StrReplaceAll(target, {{"cuda_driver", "cuda"}, {"nvml", "nvidia-ml"}});
  const auto has_it = [&](const Nvcc& nvcc) {
    return nvcc.found() && HasLibrary(nvcc, name, context.machine());
  };
  Finding finding = {
      .id = FindingId::kMissingLibrary,
      .message =
          absl::StrCat("CMake has no target CUDA::", target,
                       ", which find_package(CUDAToolkit) makes only if the toolkit has lib", name),
      .fix = InstallPartFix(absl::StrCat("lib", name, ".so"), context.ToolkitRoot(),
                            context.ToolkitVersion()),
      .stage = Stage::kConfigure};
  const Nvcc& nvcc = context.nvcc();
  if (!nvcc.found()) return finding;
  if (has_it(nvcc)) {
    finding.evidence = {absl::StrCat(Describe(nvcc), " has it")};
    finding.fix =
        "in the project's CMake files, before that target: find_package(CUDAToolkit REQUIRED)";
    return finding;
  }
  finding.evidence = {absl::StrCat(Describe(nvcc), " lacks it")};
  if (const Nvcc* other = context.OtherToolkit(has_it)) {
    finding.evidence.push_back(absl::StrCat(Describe(*other), " has it"));
    finding.fix = UseToolkit(*other, context);
  }
  return finding;
}

// For a header or library that the build files depend on, and that make or Ninja cannot find. Empty
// if the file exists here, or is not NVIDIA's.
Diagnosis VanishedFile(const Match& match, DiagnosisContext& context) {
  const std::string file = match["file"];
  if (context.machine().Exists(file)) return std::nullopt;
  const bool is_header = Extension(file) == ".h";
  const Library* library = is_header ? LibraryOfHeader(Basename(file)) : LibraryOfFile(file);
  if (library == nullptr) return MissingNvidiaLibrary(std::string(LinkNameOf(file)), context);
  Finding finding = {
      .id = FindingId::kStaleCMakeCache,
      .message = absl::StrCat("the build names ", file, ", which is not there"),
      .evidence = {absl::StrCat("that is usual after ", library->name, " was upgraded or moved")},
      .fix = absl::StrCat("install ", library->name, ", and configure a new build directory"),
      .library = std::string(library->key),
      .stage = Stage::kConfigure};
  if (const std::optional<Install> other = context.WorkingInstall(*library, IsWhole)) {
    finding.evidence.push_back(absl::StrCat("on this machine: ", TitleAndPlace(*other)));
    finding.fix = UseInstall(*other, context);
  }
  return finding;
}

}  // namespace

const Library* LibraryNamedIn(absl::string_view text) {
  // Captures the bare name in a word such as "libcudnn.so.9" or "cudnn_include_dir".
  static const re2::LazyRE2 kDecorated = {
      R"((?:cuda_|lib)?(\w+?)(?:_(?:library|libraries|lib|include|inc|root|home))?(?:_(?:dirs?|path))?(?:\.so[.\d]*)?)",
      RE2::Latin1};
  const std::string joined = absl::StrReplaceAll(
      absl::AsciiStrToLower(text),
      {{"cudnn frontend", "cudnn_frontend"}, {"cudnn-frontend", "cudnn_frontend"}});
  // Words are not split at slashes: a path such as /opt/cudnn/include only says where something
  // else was looked for.
  for (const absl::string_view word :
       absl::StrSplit(joined, absl::ByAnyChar(" \"'`(),:;![]"), absl::SkipEmpty())) {
    const std::string stem(absl::StripSuffix(absl::StripSuffix(word, "."), ".h"));
    std::string bare;
    if (!RE2::FullMatch(stem, *kDecorated, &bare)) continue;
    for (const Library& library : Libraries()) {
      const bool is_named = bare == library.key ||
                            absl::EqualsIgnoreCase(bare, library.main_library()) ||
                            library.HasHeader(word);
      if (is_named && &library != &Toolkit()) return &library;
    }
  }
  return nullptr;
}

Family ConfigureCauses() {
  static constexpr Row kRows[] = {
      {Scope::kInError,
       R"((?i)(?:requires|needs)(?: at least)? (?P<name>\w+) (?:>= ?|v|version )?(?P<wanted>\d+(?:\.\d+)*)\b)",
       OldInstall},
      {Scope::kInError,
       R"(find (?P<name>\w+): Found unsuitable version "[\d.]+", but required is at least "(?P<wanted>[\d.]+))",
       OldInstall},
      {Scope::kFailure,
       R"((?:ninja: error:|No rule to make target) \W{1,3}?(?P<file>/[^']+\.(?:so[.\d]*|a|h))\W{1,3}, needed by)",
       VanishedFile},
      {Scope::kInError, R"(Failed to find nvToolsExt)", NoOldNvtx},
      {Scope::kInError, R"(CUDA::(?P<target>\w+)\W+but the target was not found)", MissingTarget},
      {Scope::kMiss,
       R"((?i)(?:could not|couldn't|cannot|can't|unable to|failed to|did not) (?:find|locate|detect) (?P<subject>(?:a package configuration file provided by )?(?:\S+ ?){1,3}))",
       MissedLibrary, kNoCheck},
      {Scope::kMiss,
       R"((?i)(?P<subject>(?:\S+ ){0,4}\S+?)(?:\W+not found|-NOTFOUND| (?:found)?: NO\b| is required| is missing))",
       MissedLibrary, kNoCheck},
      {Scope::kInError,
       R"((?i)(?:\brequires|missing:|please (?:install|set|specify)) (?P<subject>\S+))",
       MissedLibrary, kNoCheck},
      {Scope::kMiss,
       R"((?P<subject>\w+_(?:LIBRARY|INCLUDE_DIRS?))(?: \(ADVANCED\)| linked by target| used as include))",
       EmptyCacheEntry, EmptyEntryOutsideTable},
  };
  return {kRows};
}

}  // namespace cushim
