#include <string>
#include <utility>
#include <vector>

#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/need.h"
#include "lib/finding/finding.h"
#include "lib/finding/report.h"
#include "lib/locate/discovery.h"
#include "lib/locate/inspect.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/named_install.h"
#include "lib/locate/naming.h"
#include "lib/locate/resolution.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/repair/conflicts.h"
#include "lib/repair/supply.h"
#include "lib/reports/describe.h"
#include "lib/resolve/command_lookup.h"
#include "lib/resolve/resolver.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

class InstallDoctor {
 public:
  InstallDoctor(Resolver& resolver, Report& report)
      : resolver_(resolver),
        report_(report),
        typical_(TypicalCompile(resolver)),
        lookup_(resolver, typical_) {}

  void Run() {
    for (const Library& library : Libraries()) {
      if (library.kind == Kind::kStandalone) ExamineLibrary(library);
    }
    ExamineToolkit();
    // A build's own commands say better what they meet.
    if (resolver_.build().is_cmake) return;
    for (const Shadow& shadow : FindConflicts(lookup_).shadows) {
      if (shadow.finding.id != "bad-install-path" && !resolver_.settings().conflicts_override()) {
        Add(shadow.finding);
      }
    }
  }

 private:
  void Add(const Finding& finding) { AddOnce(report_.findings, finding); }

  void AddProblems(const Library& library, const Resolution& resolution) {
    const Naming naming = resolver_.NamingOf(library);
    Naming cached = naming;
    cached.setting = cached.environment = {};
    for (const Resolution& each : {resolution, ResolveNamed(library, cached)}) {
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
    Add({.id = "relative-path",
         .message =
             Cat(named.origin, " is the relative path ", paths[0], ", which a CMake build refuses"),
         .fix = Cat("set it to ", os::RealPath(JoinPath(naming.relative_to, paths[0])),
                    ", or use `cushim run`"),
         .library = std::string(library.key)});
  }

  // The installs that a search would have found, had nothing been named.
  std::vector<PassedOver> Unused(const Library& library, const Install& chosen) {
    const Resolution search = Discover(
        library, PlacesToSearch(library, resolver_.env(), {.toolkit = lookup_.OwnToolkit()}), {});
    std::vector<PassedOver> unused = search.passed_over;
    if (search.decided()) {
      unused.insert(unused.begin(),
                    {Cat(Title(library, search.install.version()), " in ", search.install.place()),
                     search.install.origin});
    }
    std::erase_if(unused, [&](const PassedOver& other) {
      return other.what.ends_with(Cat(" in ", chosen.place()));
    });
    for (PassedOver& other : unused) other.reason = "another install is named";
    return unused;
  }

  void ExamineLibrary(const Library& library) {
    const bool primary = &library == &PrimaryLibrary();
    const Resolution resolution = lookup_.Resolve(library, {});
    const Install& install = resolution.install;
    AddProblems(library, resolution);
    if (!install.found() && !primary) return;
    ListInstall(install, report_);
    Report::Section section = {install.found() ? Title(library, install.version())
                                               : Cat(library.name, ": none")};
    const Binaries& binaries = install.binaries;
    if (install.headers.found()) {
      section.lines.push_back(
          Cat("headers  ", install.headers.dir, " (from ", install.origin, ")"));
    }
    if (binaries.found()) {
      section.lines.push_back(Cat(
          "library  ", binaries.file, " (from ", install.binaries_origin,
          binaries.cuda_major > 0 ? Cat("; for CUDA ", std::to_string(binaries.cuda_major)) : "",
          ")"));
    }
    std::vector<PassedOver> others = resolution.passed_over;
    if (resolution.level < Level::kDiscovery) Append(others, Unused(library, install));
    for (const PassedOver& other : others) {
      section.lines.push_back(
          Cat("not used ", other.what, " (from ", other.origin, "): ", other.reason));
      report_.lists["passed_over"].push_back({{"library", std::string(library.key)},
                                              {"install", other.what},
                                              {"origin", other.origin},
                                              {"reason", other.reason}});
      if (!other.disagrees) continue;
      Add({.id = "overruled-variable",
           .message = Cat(other.origin, " is ", other.reason),
           .evidence = {Cat("it names ", other.what), Cat("in use: ", Describe(install))},
           .fix = Cat("unset ", other.origin, ": some projects read it first"),
           .library = std::string(library.key)});
    }
    report_.sections.push_back(std::move(section));
    if (!resolution.has_problem() && (primary || resolution.level < Level::kDiscovery)) {
      ExamineHalves(resolution);
    }
  }

  void ExamineHalves(const Resolution& resolution) {
    const Install& install = resolution.install;
    const Library& library = *install.library;
    if (!install.headers.found()) {
      Add(NothingToSupply({&library, Need::Kind::kHeader, std::string(library.main_header())},
                          resolution));
    } else if (!install.binaries.found()) {
      Add(NothingToSupply({&library, Need::Kind::kLinkName, std::string(library.main_library())},
                          resolution));
    }
    if (auto mismatch = CudaMismatch(install, lookup_.OwnToolkit())) Add(*mismatch);
    const std::string& machine = install.binaries.machine;
    if (!machine.empty() && machine != os::HostMachine()) {
      Add({.id = "wrong-machine",
           .message =
               Cat(install.binaries.file, " is built for ", machine, ", not ", os::HostMachine()),
           .fix = Cat("unless you are cross-compiling, name a ", library.name, " for ",
                      os::HostMachine()),
           .library = std::string(library.key)});
    }
    for (const std::string& dir : GuessBuiltInDirs({})) {
      const Headers copy = HeadersIn(library, dir);
      if (!copy.found() || !install.headers.found() || Interchangeable(copy, install.headers)) {
        continue;
      }
      report_.hints.push_back(Cat("a compile with no flag for ", library.name, " gets ",
                                  Title(library, copy.version), " from ", dir,
                                  "; conflict=override prevents that"));
      break;
    }
  }

  void ExamineToolkit() {
    const Resolution resolution = resolver_.Resolve(Toolkit(), {}, {.headers = true});
    const Install& toolkit = resolution.install;
    AddProblems(Toolkit(), resolution);
    ListInstall(toolkit, report_);
    if (!toolkit.found()) return report_.sections.push_back({"CUDA toolkit: none"});
    Words parts;
    for (const Library& library : Libraries()) {
      const Install part =
          library.kind == Kind::kToolkitPart ? ToolkitPart(library, toolkit) : Install();
      if (part.found()) parts.emplace_back(library.name);
      ListInstall(part, report_);
    }
    Words lines = {Cat("headers  ", toolkit.place(), " (from ", toolkit.origin, ")")};
    if (!parts.empty()) lines.push_back(Cat("parts    ", JoinWords(parts, ", ")));
    report_.sections.push_back({Cat(Title(Toolkit(), toolkit.version()), " toolkit"), lines});
  }

  Resolver& resolver_;
  Report& report_;
  Invocation typical_;
  CommandLookup lookup_;
};

}  // namespace

void ExamineInstalls(Resolver& resolver, Report& report) { InstallDoctor(resolver, report).Run(); }

}  // namespace cushim
