#include "lib/reports/check/unresolved.h"

#include <map>
#include <optional>
#include <set>
#include <string>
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

// For each undefined symbol, the first file that wants it.
using UndefinedSymbols = std::map<std::string, const Loaded*>;

// Only nvcc's device link defines such a symbol.
bool IsOfDeviceLink(const std::string& symbol) {
  return absl::StartsWith(symbol, "__cudaRegisterLinkedBinary");
}

// The interpreter that imports an extension defines these, such as PyList_New and _Py_NoneStruct.
bool IsOfPython(const std::string& symbol) {
  return absl::StartsWith(absl::StripPrefix(symbol, "_"), "Py");
}

// With kNvidias, only the checked file and NVIDIA's libraries are read, along with torch's
// libtorch_nv*, and only NVIDIA's symbols are kept among the undefined ones.
os::Symbols SymbolsOf(const Loaded& object, SymbolsToCheck which) {
  if (which == SymbolsToCheck::kAll) return os::ReadSymbols(object.file);
  const bool is_of_interest = object.wanted_by == nullptr ||
                              StartsLikeNvidiaName(LinkNameOf(object.name)) ||
                              object.name.starts_with("libtorch_nv");
  if (!is_of_interest) return {};
  os::Symbols symbols = os::ReadSymbols(object.file);
  std::erase_if(symbols.undefined, [](const std::string& symbol) {
    return LibraryOfSymbol(symbol) == nullptr && !absl::StartsWith(symbol, "__nvJitLink");
  });
  return symbols;
}

// The files whose symbols the checked one can use. Python loads a module's libraries for that
// module alone, so of torch's files these are only kTorchGlobals, those that the checked file
// needs, and all that those need.
std::set<const Loaded*> FilesInScope(const Loader& loader) {
  std::set<const Loaded*> scope;
  std::vector<const Loaded*> pending;
  for (const Loaded& object : loader.loaded()) {
    const bool is_private_to_torch =
        object.is_preloaded && !object.is_used && Basename(object.file) != kTorchGlobals;
    if (!is_private_to_torch) pending.push_back(&object);
  }
  while (!pending.empty()) {
    const Loaded* object = pending.back();
    pending.pop_back();
    const bool is_new = scope.insert(object).second;
    if (is_new) pending.insert(pending.end(), object->needs.begin(), object->needs.end());
  }
  return scope;
}

// The symbols that the checked file or one of its libraries wants, and that no file in scope
// defines.
UndefinedSymbols FindUndefinedSymbols(const Loader& loader, SymbolsToCheck which) {
  UndefinedSymbols undefined;
  std::vector<std::pair<const Loaded*, Words>> defined;
  for (const Loaded& object : loader.loaded()) {
    os::Symbols symbols = SymbolsOf(object, which);
    if (object.is_used) {
      for (const std::string& symbol : symbols.undefined) undefined.try_emplace(symbol, &object);
    }
    defined.emplace_back(&object, std::move(symbols.defined));
  }
  const std::set<const Loaded*> scope = FilesInScope(loader);
  for (const auto& [definer, symbols] : defined) {
    const bool is_shared = scope.contains(definer);
    for (const std::string& symbol : symbols) {
      const auto wanted = undefined.find(symbol);
      if (wanted == undefined.end()) continue;
      // torch's own libraries see each other.
      if (is_shared || wanted->second->is_preloaded) undefined.erase(wanted);
    }
  }
  return undefined;
}

// A way to get a symbol defined.
struct SymbolFix {
  Words evidence;
  std::string fix;

  void GiveTo(Finding& finding) const {
    Append(finding.evidence, evidence);
    finding.fix = fix;
  }
};

class UnresolvedFinder {
 public:
  UnresolvedFinder(const CheckedFile& file, const Loader& loader, Resolver& resolver)
      : file_(file), loader_(loader), machine_(resolver), context_(machine_) {}

  Unresolved Run(SymbolsToCheck which) {
    for (const Loaded& object : loader_.loaded()) {
      if (!object.is_used) continue;
      if (!object.found()) ReportMissing(object);
      if (IsStub(object.file)) {
        Add({.id = FindingId::kWrongAtLoad,
             .message =
                 absl::StrCat("will load ", PathOf(object), ", a stub that is only for linking"),
             .fix = absl::StrCat("remove ", object.via)});
      }
      CheckVersions(object);
    }
    ReportUndefined(FindUndefinedSymbols(loader_, which));
    return std::move(result_);
  }

 private:
  std::string PathOf(const Loaded& object) const { return file_.Shown(object.file); }

  std::string LoadsLine(const Loaded& object) const {
    return absl::StrCat("loads: ", PathOf(object), ", through ", object.via);
  }

  // Adds the finding as an error about the checked file. A cause from lib/explain, known by its
  // having a stage, is a whole sentence and follows "FILE: ". Any other message continues "FILE ".
  void Add(Finding finding) {
    const char* separator = finding.stage == Stage::kUnknown ? " " : ": ";
    finding.message = absl::StrCat(file_.name, separator, finding.message);
    finding.severity = Severity::kError;
    finding.stage = Stage::kLoad;
    finding.place.file = file_.name;
    AddOnce(result_.findings, finding);
  }

  // Reports a library that is not found, with the cause and the fix from lib/explain. A driver that
  // is needed only after the start gets just a hint.
  void ReportMissing(const Loaded& object) {
    incomplete_.insert(LibraryOfFile(object.name));
    Finding finding = NotFoundAtLoad(object.name, context_);
    if (finding.id == FindingId::kDriver && !object.is_needed_at_start) {
      AddOnce(result_.hints,
              absl::StrCat(file_.name, " loads without the driver, which this machine lacks; ",
                           Basename(object.wanted_by->file), " needs it once it is used"));
      return;
    }
    const bool meets_invalid_file = !object.invalid_file.empty();
    if (finding.id == FindingId::kNotFoundAtLoad || meets_invalid_file) {
      finding = {.id = FindingId::kNotFoundAtLoad,
                 .message = absl::StrCat("will not find ", object.name),
                 .evidence = finding.evidence,
                 .fix = finding.fix,
                 .library = finding.library};
    }
    if (meets_invalid_file) {
      const std::string invalid = file_.Shown(object.invalid_file);
      const bool is_in_wheel = !file_.wheel.empty() && IsWithin(invalid, file_.wheel);
      finding.evidence = {absl::StrCat("the loader gives up at ", invalid, " (", object.via,
                                       "), which is not a library")};
      finding.fix = "leave that file out of the wheel";
      if (!is_in_wheel) {
        const Words move = {"mv", "-n", invalid, invalid + ".not-a-library"};
        finding.fix = absl::StrCat("move it aside: ", ShellJoin(move));
      }
    } else {
      const std::string pip = PipFixFor(object.name, *object.wanted_by);
      if (!pip.empty()) finding.fix = pip;
    }
    finding.evidence.insert(finding.evidence.begin(),
                            absl::StrCat("needed by ", PathOf(*object.wanted_by)));
    Add(std::move(finding));
  }

  // Empty unless pip has installed the `caller`, and a wheel has the library.
  std::string PipFixFor(const std::string& name, const Loaded& caller) {
    const std::string site = SiteOf(os::RealPath(caller.file));
    if (site.empty()) return "";
    return PipFix(name, site, context_);
  }

  // Reports each symbol version, such as GLIBCXX_3.4.30, that `object` needs and that the library
  // which it loads lacks.
  void CheckVersions(const Loaded& object) {
    for (const auto& [name, version] : object.elf.needed_versions) {
      for (const Loaded* other : object.needs) {
        if (other->name != name && other->elf.soname != name) continue;
        const Words& versions = other->elf.versions;
        if (versions.empty() || absl::c_linear_search(versions, version)) continue;
        const std::optional<Finding> cause =
            OldSystemLibrary(other->file, version, object.file, context_);
        std::string fix = absl::StrCat("put a newer ", name, " ahead of that one");
        if (cause) fix = cause->fix;
        Add({.id = FindingId::kWrongAtLoad,
             .message = absl::StrCat("will load a ", name, " that lacks version ", version),
             .evidence = {LoadsLine(*other), absl::StrCat("needed by ", PathOf(object))},
             .fix = fix});
        incomplete_.insert(nullptr);
      }
    }
  }

  // Reports the symbols, grouped by the library that should have defined them.
  void ReportUndefined(const UndefinedSymbols& undefined) {
    std::map<const Library*, Words> by_library;
    for (const auto& [symbol, caller] : undefined) {
      const Library* library = nullptr;
      if (!IsOfDeviceLink(symbol)) library = LibraryOfSymbol(symbol);
      if (incomplete_.contains(library) || IsOfPython(symbol)) continue;
      by_library[library].push_back(symbol);
    }
    for (const auto& [library, symbols] : by_library) {
      const Loaded& caller = *undefined.at(symbols[0]);
      if (library != nullptr) {
        ReportSymbolsOf(*library, symbols, caller);
      } else {
        ReportOtherSymbols(symbols, caller);
      }
    }
  }

  void ReportSymbolsOf(const Library& library, const Words& symbols, const Loaded& caller) {
    const std::string count = Count(symbols.size(), absl::StrCat(library.name, " symbol"));
    Finding finding = {
        .id = FindingId::kUndefinedSymbols,
        .message = absl::StrCat("leaves ", count, " undefined"),
        .evidence = {ListSome(symbols)},
        .fix =
            absl::StrCat("link it with -l", library.main_library(),
                         " of a version that has them; -Wl,--no-undefined makes such a link fail"),
        .library = std::string(library.key)};
    std::optional<SymbolFix> better = OfferWheelOf(library, caller);
    if (!better) better = OfferFileWith(symbols[0], caller);
    if (better) better->GiveTo(finding);
    Add(std::move(finding));
  }

  // The fix of installing another wheel of the library, since the user cannot link a `caller` again
  // that pip has installed. Empty for any other caller.
  std::optional<SymbolFix> OfferWheelOf(const Library& library, const Loaded& caller) {
    SymbolFix offer;
    for (const Loaded* needed : caller.needs) {
      if (LibraryOfFile(needed->name) != &library) continue;
      const std::string pip = PipFixFor(needed->name, caller);
      if (pip.empty()) continue;
      offer.evidence.push_back(absl::StrCat(Basename(caller.file), " loads ", PathOf(*needed),
                                            ", through ", needed->via));
      offer.fix = pip;
    }
    if (offer.fix.empty()) return std::nullopt;
    return offer;
  }

  // Looks for another copy of one of the libraries that `caller` needs, which has the symbol.
  std::optional<SymbolFix> OfferFileWith(const std::string& symbol, const Loaded& caller) {
    for (const Loaded* needed : caller.needs) {
      for (const std::string& file : FilesInSight(needed->name, machine_)) {
        if (!absl::c_linear_search(os::ReadSymbols(file).defined, symbol)) continue;
        return SymbolFix{.evidence = {LoadsLine(*needed), absl::StrCat(file, " has ", symbol)},
                         .fix = LoadFrom(Dirname(file))};
      }
    }
    return std::nullopt;
  }

  Diagnosis CauseOfUndefined(const std::string& symbol) {
    if (IsOfDeviceLink(symbol)) return NoDeviceLink(context_);
    return TorchSymbolNotFound(symbol, context_);
  }

  // Reports the symbols of no library in the table. If any file or version is missing, that may be
  // what defines them, so nothing is said.
  void ReportOtherSymbols(const Words& symbols, const Loaded& caller) {
    if (!incomplete_.empty()) return;
    for (const std::string& symbol : symbols) {
      Diagnosis cause = CauseOfUndefined(symbol);
      if (!cause) continue;
      cause->evidence.insert(cause->evidence.begin(),
                             absl::StrCat("undefined: ", ListSome(symbols)));
      Add(*std::move(cause));
      return;
    }
    const std::optional<SymbolFix> offer = OfferFileWith(symbols[0], caller);
    const bool is_program = loader_.loaded().front().elf.is_program;
    const bool may_be_plugin = !offer && !IsNvidiaSymbol(symbols[0]) && !is_program;
    if (may_be_plugin) {
      result_.hints.push_back(absl::StrCat(
          file_.name,
          " leaves these for the program that loads it to define: ", ListSome(symbols)));
      return;
    }
    Finding finding = {
        .id = FindingId::kUndefinedSymbols,
        .message = absl::StrCat("leaves ", Count(symbols.size(), "symbol"), " undefined"),
        .evidence = {ListSome(symbols), absl::StrCat("wanted by ", PathOf(caller))},
        .fix =
            "link it with the library that has them, or load the version that it was built with"};
    if (offer) offer->GiveTo(finding);
    Add(std::move(finding));
  }

  const CheckedFile& file_;
  const Loader& loader_;
  LocalMachine machine_;
  DiagnosisContext context_;
  Unresolved result_;
  // The libraries of which a file or a version is missing, so that their undefined symbols would
  // say nothing new. Null stands for any library outside the table.
  std::set<const Library*> incomplete_;
};

}  // namespace

Unresolved FindUnresolved(const CheckedFile& file, const Loader& loader, SymbolsToCheck symbols,
                          Resolver& resolver) {
  return UnresolvedFinder(file, loader, resolver).Run(symbols);
}

}  // namespace cushim
