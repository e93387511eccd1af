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
#include "lib/diagnose/pattern.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/library.h"
#include "lib/locate/toolkit_files.h"
#include "lib/os/elf.h"
#include "lib/repair/causes/causes.h"
#include "lib/repair/causes/elsewhere.h"
#include "lib/repair/causes/scene.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

class UnresolvedFinder {
 public:
  UnresolvedFinder(const std::string& name, const Loader& loader, Resolver& resolver,
                   Report& report)
      : name_(name), loader_(loader), scene_(resolver), report_(report) {}

  void Run() {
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
    CheckSymbols();
  }

 private:
  void Add(Finding finding) {
    finding.message =
        absl::StrCat(name_, finding.stage == Stage::kUnknown ? " " : ": ", finding.message);
    finding.severity = Severity::kError;
    finding.stage = Stage::kLoad;
    finding.file = name_;
    AddOnce(report_.findings, finding);
  }

  // The table knows these failures by the loader's words.
  std::optional<Finding> CauseOf(const std::string& message) {
    return CauseOfLine(message, scene_.resolver());
  }

  void ReportMissing(const Loaded& object) {
    const Library* library = LibraryOfFile(object.name);
    incomplete_.insert(library);
    Finding finding = {.id = FindingId::kNotFoundAtLoad,
                       .message = absl::StrCat("will not find ", object.name),
                       .evidence = {absl::StrCat("needed by ", object.wanted_by->file)},
                       .library = library != nullptr ? std::string(library->key) : ""};
    if (!object.invalid_file.empty()) {
      finding.evidence.push_back(absl::StrCat("the loader gives up at ", object.invalid_file, " (",
                                              object.via, "), which is not a library"));
      finding.fix = absl::StrCat("remove it: rm -r ", ShellQuote(object.invalid_file));
    } else if (std::optional<Finding> cause = CauseOf(absl::StrCat(object.name, " => not found"));
               cause && cause->id != finding.id) {
      cause->evidence.insert(cause->evidence.begin(), finding.evidence[0]);
      finding = *std::move(cause);
    } else {
      SayWhereToLoad(object.name, scene_, finding);
    }
    Add(std::move(finding));
  }

  void CheckVersions(const Loaded& object) {
    for (const auto& [file, version] : object.elf.needed_versions) {
      for (const Loaded* other : object.needs) {
        const Words& versions = other->elf.versions;
        if ((other->name != file && other->elf.soname != file) || versions.empty() ||
            absl::c_linear_search(versions, version))
          continue;
        const std::optional<Finding> cause =
            CauseOf(absl::StrCat(other->file, ": version `", version, "' not found"));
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

  void CheckSymbols() {
    // By symbol, the first file that wants it.
    std::map<std::string, const Loaded*> undefined;
    std::vector<std::pair<const Loaded*, Words>> defined;
    for (const Loaded& object : loader_.loaded()) {
      os::Symbols symbols = os::ReadSymbols(object.file);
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
      OfferFileWith(symbols[0], *undefined[symbols[0]], finding);
      Add(std::move(finding));
    }
  }

  // Looks for another copy of one of the libraries that `caller` needs, which has the symbol.
  bool OfferFileWith(const std::string& symbol, const Loaded& caller, Finding& finding) {
    for (const Loaded* needed : caller.needs) {
      for (const std::string& file : FilesInSight(needed->name, scene_)) {
        if (!absl::c_linear_search(os::ReadSymbols(file).defined, symbol)) continue;
        Append(finding.evidence, {absl::StrCat("loads: ", needed->file, ", through ", needed->via),
                                  absl::StrCat(file, " has ", symbol)});
        finding.fix = LoadFromFix(Dirname(file));
        return true;
      }
    }
    return false;
  }

  // Symbols of no library in the table.
  void ReportOthers(const Words& symbols, const Loaded& caller) {
    if (!incomplete_.empty()) return;
    static const re2::LazyRE2 kTelling = {
        R"(^(?:_ZN?K?(?:T[IV]N)?(?:3c10|2at|5torch)|__cudaRegister))", RE2::Latin1};
    const auto telling = absl::c_find_if(
        symbols, [](const std::string& symbol) { return RE2::PartialMatch(symbol, *kTelling); });
    if (std::optional<Finding> cause = telling != symbols.end()
                                           ? CauseOf(absl::StrCat("undefined symbol: ", *telling))
                                           : std::nullopt) {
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
    const bool is_cudas = HasMatch(symbols[0], "^_*(?:cu|nv|npp)[A-Z]|^_*nv(?:ml|tx|jpeg)");
    if (OfferFileWith(symbols[0], caller, finding) || is_cudas ||
        loader_.loaded().front().elf.is_program)
      return Add(std::move(finding));
    report_.hints.push_back(absl::StrCat(
        name_, " leaves these for the program that loads it to define: ", ListSome(symbols)));
  }

  const std::string& name_;
  const Loader& loader_;
  Scene scene_;
  Report& report_;
  std::set<const Library*> incomplete_;  // Null stands for any library outside the table.
};

}  // namespace

void ReportUnresolved(const std::string& name, const Loader& loader, Resolver& resolver,
                      Report& report) {
  UnresolvedFinder(name, loader, resolver, report).Run();
}

}  // namespace cushim
