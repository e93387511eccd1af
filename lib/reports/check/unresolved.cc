#include "lib/reports/check/unresolved.h"

#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "lib/explain/causes/extension.h"
#include "lib/explain/causes/link.h"
#include "lib/explain/causes/load.h"
#include "lib/explain/context.h"
#include "lib/explain/fixes.h"
#include "lib/explain/local_machine.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/library.h"
#include "lib/locate/python.h"
#include "lib/locate/toolkit_files.h"
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

class UnresolvedFinder {
 public:
  UnresolvedFinder(const std::string& name, const Loader& loader, Resolver& resolver,
                   Report& report)
      : name_(name), loader_(loader), machine_(resolver), context_(machine_), report_(report) {}

  void Run(bool only_nvidias) {
    for (const Loaded& object : loader_.loaded()) {
      if (!object.is_used) continue;
      if (object.file.empty()) ReportMissing(object);
      if (IsStub(object.file)) {
        Add({.id = FindingId::kWrongAtLoad,
             .message =
                 absl::StrCat("will load ", object.file, ", a stub that is only for linking"),
             .fix = absl::StrCat("remove ", object.via)});
      }
      CheckVersions(object);
    }
    CheckSymbols(only_nvidias);
  }

 private:
  void Add(Finding finding) {
    finding.message =
        absl::StrCat(name_, finding.stage == Stage::kUnknown ? " " : ": ", finding.message);
    finding.severity = Severity::kError;
    finding.stage = Stage::kLoad;
    finding.place.file = name_;
    AddOnce(report_.findings, finding);
  }

  void ReportMissing(const Loaded& object) {
    incomplete_.insert(LibraryOfFile(object.name));
    Finding finding = NotFoundAtLoad(object.name, context_);
    if (finding.id == FindingId::kDriver && !object.is_needed_at_start) {
      AddOnce(report_.hints,
              absl::StrCat(name_, " loads without the driver, which this machine lacks; ",
                           Basename(object.wanted_by->file), " needs it once it is used"));
      return;
    }
    if (finding.id == FindingId::kNotFoundAtLoad || !object.invalid_file.empty()) {
      finding = {.id = FindingId::kNotFoundAtLoad,
                 .message = absl::StrCat("will not find ", object.name),
                 .evidence = finding.evidence,
                 .fix = finding.fix,
                 .library = finding.library};
    }
    if (!object.invalid_file.empty()) {
      finding.evidence = {absl::StrCat("the loader gives up at ", object.invalid_file, " (",
                                       object.via, "), which is not a library")};
      finding.fix = absl::StrCat(
          "move it aside: ",
          ShellJoin({"mv", "-n", object.invalid_file, object.invalid_file + ".not-a-library"}));
    } else if (const std::string pip = PipFixFor(object.name, *object.wanted_by); !pip.empty()) {
      finding.fix = pip;
    }
    finding.evidence.insert(finding.evidence.begin(),
                            absl::StrCat("needed by ", object.wanted_by->file));
    Add(std::move(finding));
  }

  // Empty unless pip has installed the `caller`, and a wheel has the library.
  std::string PipFixFor(const std::string& name, const Loaded& caller) {
    const std::string site = SiteOf(os::RealPath(caller.file));
    return site.empty() ? "" : PipFix(name, site, context_);
  }

  void CheckVersions(const Loaded& object) {
    for (const auto& [file, version] : object.elf.needed_versions) {
      for (const Loaded* other : object.needs) {
        const Words& versions = other->elf.versions;
        if ((other->name != file && other->elf.soname != file) || versions.empty() ||
            absl::c_linear_search(versions, version))
          continue;
        const std::optional<Finding> cause =
            OldSystemLibrary(other->file, version, object.file, context_);
        Add({.id = FindingId::kWrongAtLoad,
             .message = absl::StrCat("will load a ", file, " that lacks version ", version),
             .evidence = {absl::StrCat("loads: ", other->file, ", through ", other->via),
                          absl::StrCat("needed by ", object.file)},
             .fix = cause ? cause->fix : absl::StrCat("put a newer ", file, " ahead of that one")});
        incomplete_.insert(nullptr);
      }
    }
  }

  // The files whose symbols the checked one can use. Python loads a module's libraries for that
  // module alone, and torch shares only those that one file of its own needs.
  std::set<const Loaded*> InScope() const {
    std::set<const Loaded*> scope;
    std::vector<const Loaded*> pending;
    for (const Loaded& object : loader_.loaded()) {
      if (!object.is_preloaded || object.is_used || Basename(object.file) == kTorchGlobals)
        pending.push_back(&object);
    }
    while (!pending.empty()) {
      const Loaded* object = pending.back();
      pending.pop_back();
      if (scope.insert(object).second)
        pending.insert(pending.end(), object->needs.begin(), object->needs.end());
    }
    return scope;
  }

  void CheckSymbols(bool only_nvidias) {
    // By symbol, the first file that wants it.
    std::map<std::string, const Loaded*> undefined;
    std::vector<std::pair<const Loaded*, Words>> defined;
    for (const Loaded& object : loader_.loaded()) {
      const bool is_of_interest = !only_nvidias || object.wanted_by == nullptr ||
                                  StartsLikeNvidiaName(LinkNameOf(object.name)) ||
                                  object.name.starts_with("libtorch_nv");
      os::Symbols symbols = is_of_interest ? os::ReadSymbols(object.file) : os::Symbols();
      if (only_nvidias)
        std::erase_if(symbols.undefined, [](const std::string& symbol) {
          return LibraryOfSymbol(symbol) == nullptr && !absl::StartsWith(symbol, "__nvJitLink");
        });
      for (const std::string& symbol : object.is_used ? symbols.undefined : Words())
        undefined.try_emplace(symbol, &object);
      defined.emplace_back(&object, std::move(symbols.defined));
    }
    const std::set<const Loaded*> scope = InScope();
    for (const auto& [definer, symbols] : defined) {
      const bool is_shared = scope.contains(definer);
      for (const std::string& symbol : symbols) {
        // torch's own libraries see each other.
        const auto wanted = undefined.find(symbol);
        if (wanted != undefined.end() && (is_shared || wanted->second->is_preloaded))
          undefined.erase(wanted);
      }
    }
    std::map<const Library*, Words> by_library;
    for (const auto& [symbol, object] : undefined) {
      const Library* library = absl::StartsWith(symbol, "__cudaRegisterLinkedBinary")
                                   ? nullptr
                                   : LibraryOfSymbol(symbol);
      // The interpreter has Python's.
      if (!incomplete_.contains(library) && !absl::StartsWith(absl::StripPrefix(symbol, "_"), "Py"))
        by_library[library].push_back(symbol);
    }
    for (const auto& [library, symbols] : by_library) {
      if (library == nullptr) {
        ReportOthers(symbols, *undefined[symbols[0]]);
        continue;
      }
      Finding finding = {
          .id = FindingId::kUndefinedSymbols,
          .message =
              absl::StrCat("leaves ", Count(symbols.size(), absl::StrCat(library->name, " symbol")),
                           " undefined"),
          .evidence = {ListSome(symbols)},
          .fix = absl::StrCat(
              "link it with -l", library->main_library(),
              " of a version that has them; -Wl,--no-undefined makes such a link fail"),
          .library = std::string(library->key)};
      const Loaded& caller = *undefined[symbols[0]];
      bool is_pips = false;
      for (const Loaded* needed : caller.needs) {
        const std::string pip =
            LibraryOfFile(needed->name) == library ? PipFixFor(needed->name, caller) : "";
        if (pip.empty()) continue;
        finding.evidence.push_back(absl::StrCat(Basename(caller.file), " loads ", needed->file,
                                                ", through ", needed->via));
        finding.fix = pip;
        is_pips = true;
      }
      if (!is_pips) OfferFileWith(symbols[0], caller, finding);
      Add(std::move(finding));
    }
  }

  // Looks for another copy of one of the libraries that `caller` needs, which has the symbol.
  bool OfferFileWith(const std::string& symbol, const Loaded& caller, Finding& finding) {
    for (const Loaded* needed : caller.needs) {
      for (const std::string& file : FilesInSight(needed->name, machine_)) {
        if (!absl::c_linear_search(os::ReadSymbols(file).defined, symbol)) continue;
        Append(finding.evidence, {absl::StrCat("loads: ", needed->file, ", through ", needed->via),
                                  absl::StrCat(file, " has ", symbol)});
        finding.fix = LoadFrom(Dirname(file));
        return true;
      }
    }
    return false;
  }

  // Symbols of no library in the table.
  void ReportOthers(const Words& symbols, const Loaded& caller) {
    if (!incomplete_.empty()) return;
    for (const std::string& symbol : symbols) {
      Diagnosis cause = absl::StartsWith(symbol, "__cudaRegisterLinkedBinary")
                            ? NoDeviceLink(context_)
                            : TorchSymbolNotFound(symbol, context_);
      if (!cause) continue;
      cause->evidence.insert(cause->evidence.begin(),
                             absl::StrCat("undefined: ", ListSome(symbols)));
      return Add(*std::move(cause));
    }
    Finding finding = {
        .id = FindingId::kUndefinedSymbols,
        .message = absl::StrCat("leaves ", Count(symbols.size(), "symbol"), " undefined"),
        .evidence = {ListSome(symbols), absl::StrCat("wanted by ", caller.file)},
        .fix =
            "link it with the library that has them, or load the version that it was built with"};
    if (OfferFileWith(symbols[0], caller, finding) || IsNvidiaSymbol(symbols[0]) ||
        loader_.loaded().front().elf.is_program)
      return Add(std::move(finding));
    report_.hints.push_back(absl::StrCat(
        name_, " leaves these for the program that loads it to define: ", ListSome(symbols)));
  }

  const std::string& name_;
  const Loader& loader_;
  LocalMachine machine_;
  DiagnosisContext context_;
  Report& report_;
  std::set<const Library*> incomplete_;  // Null stands for any library outside the table.
};

}  // namespace

void ReportUnresolved(const std::string& name, const Loader& loader, Resolver& resolver,
                      Report& report, bool only_nvidias) {
  UnresolvedFinder(name, loader, resolver, report).Run(only_nvidias);
}

}  // namespace cushim
