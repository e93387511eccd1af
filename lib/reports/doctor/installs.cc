// The part of `doctor` on installs: which one of each library wins, and what is wrong with it.
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/build/build_system.h"
#include "lib/build/cmake/cache.h"
#include "lib/build/compilation_database.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/finding/report.h"
#include "lib/locate/discovery.h"
#include "lib/locate/inspect.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/need.h"
#include "lib/locate/python.h"
#include "lib/locate/resolution.h"
#include "lib/locate/torch.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/repair/conflicts.h"
#include "lib/repair/remedy.h"
#include "lib/reports/describe.h"
#include "lib/reports/doctor/doctor.h"
#include "lib/resolve/command_lookup.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

bool MentionsPrimary(absl::string_view text) {
  return absl::StrContains(absl::AsciiStrToLower(text), PrimaryLibrary().key);
}

// Whether the project seems to use the primary library, cuDNN: its build files or its commands
// mention it, and no USE_ option turns it off. Empty if there is no project in sight.
std::optional<bool> MayUsePrimary(const Build& build, const std::vector<CompilerCall>& calls) {
  Words files;
  for (const char* pattern : {"CMakeCache.txt", "meson-logs/meson-log.txt", "CMakeLists.txt",
                              "meson.build", "Makefile*", "setup.py"}) {
    Append(files, os::Glob(build.path, pattern));
  }
  if (files.empty()) return std::nullopt;
  if (build.is_cmake) {
    // The cache holds paths and cushim's own settings, so only the names of its entries count.
    const CacheEntries entries = ReadCMakeCache(build.cache_file(), MentionsPrimary);
    const auto is_off = [](const auto& entry) {
      return absl::StrContains(entry.first, "USE_") && IsOneOf(entry.second, {"OFF", "0"});
    };
    if (!entries.empty()) return absl::c_none_of(entries, is_off);
    files = {JoinPath(build.Entry("CMAKE_HOME_DIRECTORY"), "CMakeLists.txt")};
  }
  for (const std::string& file : files) {
    if (MentionsPrimary(os::ReadFile(file).value_or(""))) return true;
  }
  return absl::c_any_of(calls, [](const CompilerCall& call) {
    return absl::c_any_of(call.command, MentionsPrimary);
  });
}

Report::Section SectionOf(const Library& library, const Install& install) {
  if (!install.found()) return {absl::StrCat(library.name, ": none")};
  Report::Section section = {Title(library, install.version())};
  if (install.headers.found()) {
    section.lines.push_back(
        absl::StrCat("headers  ", install.headers.dir, " (from ", install.origin.Text(), ")"));
  }
  const Binaries& binaries = install.binaries;
  if (binaries.found()) {
    std::string details = absl::StrCat("from ", install.binaries_origin.Text());
    if (binaries.cuda_major > 0) absl::StrAppend(&details, "; for CUDA ", binaries.cuda_major);
    section.lines.push_back(absl::StrCat("library  ", binaries.file, " (", details, ")"));
  }
  return section;
}

class InstallDoctor {
 public:
  InstallDoctor(Resolver& resolver, std::optional<bool> wants_primary, Report& report)
      : resolver_(resolver),
        wants_primary_(wants_primary),
        report_(report),
        typical_(TypicalCompile(resolver)),
        lookup_(resolver, typical_) {}

  void Run() {
    for (const Library& library : Libraries()) {
      if (library.is_standalone()) ExamineLibrary(library);
    }
    ExamineToolkit();
    // For a generated build, ExamineBuild finds the conflicts of the real commands instead.
    if (IsGeneratedBuild(resolver_.build())) return;
    const bool overrides = resolver_.settings().conflict == Settings::Conflict::kOverride;
    for (const Shadow& shadow : FindConflicts(lookup_).shadows) {
      if (!overrides && shadow.finding.id != FindingId::kBadInstallPath) Add(shadow.finding);
    }
  }

 private:
  void Add(const Finding& finding) { AddOnce(report_.findings, finding); }

  // Reports what is wrong with the resolved install and with the one in CMake's cache, and each
  // relative path among the settings and variables that name one.
  void AddProblems(const Library& library, const Resolution& resolution) {
    const Naming naming = resolver_.NamingOf(library);
    for (const Resolution& each : {resolution, resolver_.CachedByCMake(library)}) {
      for (const auto& problem : {each.headers_problem, each.binaries_problem}) {
        if (problem) Add(*problem);
      }
    }
    for (const Finding& conflict : resolution.conflicts) Add(conflict);
    for (const NamedValues* level : {&naming.setting, &naming.environment}) {
      for (const NamedValue& named : *level) WarnIfRelative(library, named, naming);
    }
  }

  void WarnIfRelative(const Library& library, const NamedValue& named, const Naming& naming) {
    const Words paths = PathsIn(named.value, naming.home);
    if (naming.relative_to.empty() || paths.empty() || IsAbsolute(paths[0])) return;
    Add({.id = FindingId::kRelativePath,
         .message = absl::StrCat(named.origin.Text(), " is the relative path ", paths[0],
                                 ", which a CMake build refuses"),
         .fix = absl::StrCat("set it to ", os::RealPath(JoinPath(naming.relative_to, paths[0])),
                             ", or use `cushim run`"),
         .library = std::string(library.key)});
  }

  // Adds the library's section and its problems. A library that is not found gets no section,
  // except for the primary one.
  void ExamineLibrary(const Library& library) {
    const bool is_primary = &library == &PrimaryLibrary();
    Resolution resolution = lookup_.Resolve(library, {});
    // Extensions get the install that the active torch loads, even if no search leads to it.
    if (!resolution.decided() && torch_) {
      Resolution of_torch = resolver_.Resolve(library, {.torch = &*torch_});
      if (of_torch.decided()) resolution = std::move(of_torch);
    }
    const Install& install = resolution.install;
    AddProblems(library, resolution);
    if (!install.found() && !is_primary) return;
    ListInstall(install, report_);
    report_.sections.push_back(SectionOf(library, install));
    ListPassedOver(library, resolution, report_.sections.back());
    // An incomplete install is a problem only if it was chosen ahead of any search, or if the
    // primary library is wanted. With no project in sight, that is assumed unless the user has only
    // other libraries.
    const bool is_wanted =
        is_primary && wants_primary_.value_or(install.found() || !HasOtherLibrary());
    const bool precedes_search = resolution.level < Level::kDiscovery;
    if (!resolution.has_problem() && (is_wanted || precedes_search)) ExamineContents(resolution);
  }

  // Lists the installs that lost, and reports each variable that names one of them against the
  // winner.
  void ListPassedOver(const Library& library, const Resolution& resolution,
                      Report::Section& section) {
    const Install& install = resolution.install;
    std::vector<PassedOver> others = resolution.passed_over;
    if (resolution.level < Level::kDiscovery)
      Append(others, resolver_.NotSearchedFor(install, {.toolkit = lookup_.OwnToolkit()}));
    for (const PassedOver& other : others) {
      section.lines.push_back(absl::StrCat("not used ", other.what, " (from ", other.origin.Text(),
                                           "): ", other.reason));
      report_.lists["passed_over"].push_back({{"library", std::string(library.key)},
                                              {"install", other.what},
                                              {"origin", other.origin.Text()},
                                              {"reason", other.reason}});
      if (!other.disagrees) continue;
      Add({.id = FindingId::kOverruledVariable,
           .message = absl::StrCat(other.origin.Text(), " is ", other.reason),
           .evidence = {absl::StrCat("it names ", other.what),
                        absl::StrCat("in use: ", Describe(install))},
           .fix = absl::StrCat("unset ", other.origin.Text(), ": some projects read it first"),
           .library = std::string(library.key)});
    }
  }

  // Whether the user has named any library outside the toolkit, or installed its wheel. Somebody
  // who has done so for NCCL may well need no cuDNN.
  bool HasOtherLibrary() {
    return absl::c_any_of(Libraries(), [&](const Library& library) {
      if (library.is_of_toolkit()) return false;
      const Resolution other = lookup_.Resolve(library, {});
      const auto holds_it = [&](const std::string& site) {
        return IsWithin(other.install.place(), os::RealPath(site));
      };
      return other.install.found() &&
             (other.is_named || absl::c_any_of(SitePackages(resolver_.env()), holds_it));
    });
  }

  // Checks that the install has both headers and binaries, and that it suits this machine.
  void ExamineContents(const Resolution& resolution) {
    const Install& install = resolution.install;
    const Library& library = *install.library;
    if (!install.headers.found()) {
      Add(WhyNoRemedy({&library, Need::Kind::kHeader, std::string(library.main_header())},
                      resolution));
    } else if (!install.binaries.found() && !library.main_library().empty()) {
      Add(WhyNoRemedy({&library, Need::Kind::kLinkName, std::string(library.main_library())},
                      resolution));
    }
    if (auto mismatch = CudaMismatch(install, lookup_.OwnToolkit())) Add(*mismatch);
    if (auto wrong = WrongMachine(install, os::HostMachine())) {
      wrong->severity = Severity::kWarning;  // The user may be cross-compiling.
      Add(*wrong);
    }
    if (install.headers.found()) HintAtSystemCopy(install);
  }

  // Adds a hint if the compiler's own directories hold another version of the library's headers.
  void HintAtSystemCopy(const Install& install) {
    const Library& library = *install.library;
    for (const std::string& dir : GuessBuiltInDirs({})) {
      const Headers copy = HeadersIn(library, dir);
      if (!copy.found() || Interchangeable(copy, install.headers)) continue;
      report_.hints.push_back(absl::StrCat("a compile with no flag for ", library.name, " gets ",
                                           Title(library, copy.version), " from ", dir,
                                           "; conflict=override prevents that"));
      break;
    }
  }

  void ExamineToolkit() {
    const Resolution resolution = resolver_.Resolve(Toolkit(), {{.headers = true}, SearchHints()});
    const Install& toolkit = resolution.install;
    AddProblems(Toolkit(), resolution);
    ListInstall(toolkit, report_);
    if (!toolkit.found()) {
      report_.sections.push_back({"CUDA toolkit: none"});
      return;
    }
    Words parts;
    for (const Library& library : Libraries()) {
      if (library.kind != LibraryKind::kToolkitPart) continue;
      const Install part = ToolkitPart(library, toolkit);
      if (part.found()) parts.emplace_back(library.name);
      ListInstall(part, report_);
    }
    Words lines = {
        absl::StrCat("headers  ", toolkit.place(), " (from ", toolkit.origin.Text(), ")")};
    if (!parts.empty()) lines.push_back(absl::StrCat("parts    ", absl::StrJoin(parts, ", ")));
    report_.sections.push_back(
        {absl::StrCat(Title(Toolkit(), toolkit.version()), " toolkit"), lines});
  }

  Resolver& resolver_;
  std::optional<bool> wants_primary_;  // Empty if there is no project in sight.
  Report& report_;
  Invocation typical_;
  CommandLookup lookup_;
  std::optional<Torch> torch_ = ActiveTorch(resolver_.env());
};

}  // namespace

void ExamineInstalls(Resolver& resolver, const std::vector<CompilerCall>& calls, Report& report) {
  InstallDoctor(resolver, MayUsePrimary(resolver.build(), calls), report).Run();
}

}  // namespace cushim
