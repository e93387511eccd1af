#include "lib/reports/check/check.h"

#include <iterator>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/build/build.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/origin.h"
#include "lib/locate/version.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/reports/check/loader.h"
#include "lib/reports/describe.h"
#include "lib/resolve/resolver.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

const Library* LibraryOf(const Loaded& object) {
  return LibraryOfFile(object.elf.soname.empty() ? object.name : object.elf.soname);
}

class Checker {
 public:
  Checker(const std::string& file, const Loader& loader, Resolver& resolver, Report& report)
      : file_(file), loader_(loader), resolver_(resolver), report_(report) {}

  void Run() {
    Report::Section section = {file_};
    for (const Library& library : Libraries()) {
      std::vector<const Loaded*> parts;
      for (const Loaded& object : loader_.loaded()) {
        if (LibraryOf(object) != &library) continue;
        const std::string version = object.file.empty() ? "" : BinariesOf(object).version;
        section.lines.push_back(object.file.empty() ? absl::StrCat(object.name, " => not found")
                                                    : absl::StrCat(object.name, " => ", object.file,
                                                                   " (", Title(library, version),
                                                                   ", through ", object.via, ")"));
        report_.lists["loads"].push_back({{"file", file_},
                                          {"library", std::string(library.key)},
                                          {"name", object.name},
                                          {"path", object.file},
                                          {"version", version},
                                          {"via", object.via}});
        if (object.file.empty()) {
          Missing(library, object);
        } else {
          parts.push_back(&object);
        }
      }
      if (!parts.empty()) CheckInstall(library, parts);
    }
    if (section.lines.empty()) {
      section.lines.emplace_back("loads none of the libraries that cushim knows");
    }
    report_.sections.push_back(std::move(section));
    CheckSymbols();
  }

 private:
  static Binaries BinariesOf(const Loaded& object) {
    const Library& library = *LibraryOf(object);
    Binaries binaries = InstallAt(library, object.file).binaries;
    // A part may have been copied in from another version, or stand alone.
    const std::string real = os::RealPath(object.file);
    if (const std::string own = VersionInFileName(real);
        absl::StrContains(own, ".") || !binaries.found()) {
      binaries.version = own;
    }
    binaries.file = real;
    return binaries;
  }

  static std::string Describe(const Loaded& object) {
    return absl::StrCat(object.file, " (", Title(*LibraryOf(object), BinariesOf(object).version),
                        "), through ", object.via);
  }

  void Add(const Library& library, FindingId id, const std::string& what, Words evidence,
           std::string fix) {
    report_.findings.push_back({.id = id,
                                .severity = Severity::kError,
                                .message = absl::StrCat(file_, " ", what),
                                .evidence = std::move(evidence),
                                .fix = std::move(fix),
                                .library = std::string(library.key),
                                .file = file_});
  }

  Install Named(const Library& library) {
    return resolver_.Resolve(library.kind == Kind::kStandalone ? library : Toolkit()).install;
  }

  void Missing(const Library& library, const Loaded& object) {
    incomplete_.insert(&library);
    const std::string dir = Named(library).binaries.dir();
    const bool has_it = !dir.empty() && os::IsFile(JoinPath(dir, object.name));
    Add(library, FindingId::kNotFoundAtLoad, absl::StrCat("will not find ", object.name),
        {absl::StrCat("needed by ", object.wanted_by->file)},
        absl::StrCat("link with inject=always to get a run path, or add ",
                     has_it ? dir : "the directory that has it", " to LD_LIBRARY_PATH"));
  }

  void CheckInstall(const Library& library, const std::vector<const Loaded*>& parts) {
    const Loaded& main = *parts[0];
    const Binaries ours = BinariesOf(main);
    Install install = InstallAt(library, main.file);
    install.origin = install.binaries_origin = FromSearch(main.via);
    ListInstall(install, report_);
    for (const Loaded* part : parts) {
      if (Interchangeable(ours, BinariesOf(*part))) continue;
      Add(library, FindingId::kMixedAtLoad,
          absl::StrCat("will load two installs of ", library.name),
          {Describe(main), Describe(*part)},
          "take one of them out of LD_LIBRARY_PATH and the run paths, or rebuild what needs the "
          "other");
      break;
    }
    const Loaded meant = loader_.ByRunPath(main);
    const std::string wrong = absl::StrCat("will load ", Title(library, ours.version));
    if (!meant.file.empty() && LibraryOf(meant) == &library &&
        !Interchangeable(ours, BinariesOf(meant))) {
      Add(library, FindingId::kWrongAtLoad,
          absl::StrCat(wrong, ", but was built with ", Title(library, BinariesOf(meant).version)),
          {absl::StrCat("loads: ", Describe(main)), absl::StrCat("built with: ", Describe(meant))},
          absl::StrCat("remove ", main.via));
    } else if (const Install& named = Named(library); library.kind == Kind::kStandalone &&
                                                      named.binaries.found() &&
                                                      !Interchangeable(ours, named.binaries)) {
      Add(library, FindingId::kWrongAtLoad,
          absl::StrCat(wrong, ", not the named ", Title(library, named.binaries.version)),
          {absl::StrCat("loads: ", Describe(main)),
           absl::StrCat("named: ", named.binaries.file, " (from ", named.binaries_origin.Text(),
                        ")")},
          absl::StrCat("relink with a run path to ", named.binaries.dir(),
                       " (inject=always adds one), or put it in LD_LIBRARY_PATH"));
    }
  }

  void CheckSymbols() {
    std::set<std::string> defined;
    std::set<std::string> wanted;
    for (const Loaded& object : loader_.loaded()) {
      const os::Symbols symbols = os::ReadSymbols(object.file);
      for (const std::string& symbol : symbols.defined) {
        if (LibraryOfSymbol(symbol) != nullptr) defined.insert(symbol);
      }
      if (LibraryOf(object) == nullptr) {
        wanted.insert(symbols.undefined.begin(), symbols.undefined.end());
      }
    }
    for (const Library& library : Libraries()) {
      Words undefined;
      absl::c_copy_if(wanted, std::back_inserter(undefined), [&](const std::string& symbol) {
        return LibraryOfSymbol(symbol) == &library && !defined.contains(symbol);
      });
      if (undefined.empty() || incomplete_.contains(&library)) continue;
      Add(library, FindingId::kUndefinedSymbols,
          absl::StrCat("leaves ", Count(undefined.size(), absl::StrCat(library.name, " symbol")),
                       " undefined"),
          {ListSome(undefined)},
          absl::StrCat("link it with -l", library.main_library(),
                       " of a version that has them; -Wl,--no-undefined makes such a link fail"));
    }
  }

  const std::string& file_;
  const Loader& loader_;
  Resolver& resolver_;
  Report& report_;
  std::set<const Library*> incomplete_;
};

}  // namespace

absl::StatusOr<Report> Check(const Words& files, const Caller& caller) {
  Report report;
  report.lists["loads"];
  Loader loader(caller.env);
  for (const std::string& file : files) {
    RETURN_IF_ERROR(loader.Load(file));
    ASSIGN_OR_RETURN(Resolver resolver,
                     OpenResolver(caller, OpenBuild(Dirname(os::RealPath(file)))));
    Checker(file, loader, resolver, report).Run();
  }
  report.conclusion = CountFindings(report.findings);
  return report;
}

}  // namespace cushim
