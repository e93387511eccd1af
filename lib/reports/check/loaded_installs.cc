#include "lib/reports/check/loaded_installs.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/origin.h"
#include "lib/locate/python.h"
#include "lib/locate/version.h"
#include "lib/os/files.h"
#include "lib/reports/describe.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

const std::string& SonameOrName(const Loaded& object) {
  if (object.elf.soname.empty()) return object.name;
  return object.elf.soname;
}

// Null if the object is of no library in the table.
const Library* LibraryOf(const Loaded& object) { return LibraryOfFile(SonameOrName(object)); }

// The binaries of the install that `object` is in, with the file and the version of `object`
// itself. The object must be of a library in the table.
Binaries BinariesOf(const Loaded& object) {
  Binaries binaries = InstallAt(*LibraryOf(object), object.file).binaries;
  // A full version in the file's name beats the install's, because a part may have been copied in
  // from another version.
  const std::string real = os::RealPath(object.file);
  const std::string in_name = VersionInFileName(real);
  const bool has_full_version = absl::StrContains(in_name, ".");
  if (has_full_version || !binaries.found()) binaries.version = in_name;
  binaries.file = real;
  return binaries;
}

class InstallChecker {
 public:
  InstallChecker(const CheckedFile& file, const Loader& loader, Resolver& resolver)
      : file_(file), loader_(loader), resolver_(resolver) {}

  Report Run() {
    for (const Library& library : Libraries()) {
      std::vector<const Loaded*> parts;
      for (const Loaded& object : loader_.loaded()) {
        if (!object.is_used || LibraryOf(object) != &library) continue;
        List(object);
        if (object.found()) parts.push_back(&object);
      }
      if (!parts.empty()) CheckInstall(library, parts);
    }
    // The driver and some parts of the toolkit have no row in the table, but are listed too.
    for (const Loaded& object : loader_.loaded()) {
      if (!object.is_used || LibraryOf(object) != nullptr) continue;
      if (IsNvidiaFile(object.name) || !object.found()) List(object);
    }
    if (hidden_ > 0) {
      lines_.push_back(
          absl::StrCat("not shown: ", hidden_, " that its packages load; --json lists them"));
    }
    if (lines_.empty()) lines_.emplace_back("loads none of the libraries that cushim knows");
    report_.sections.push_back({file_.name, std::move(lines_)});
    return std::move(report_);
  }

 private:
  // Whether the object is found, and is loaded only because an installed package needs it.
  bool IsDependencysOwn(const Loaded& object) const {
    if (!object.found() || object.wanted_by == nullptr) return false;
    const Loaded& checked = loader_.loaded().front();
    const bool is_direct =
        object.wanted_by == &checked || absl::c_linear_search(checked.needs, &object);
    if (is_direct) return false;
    const Library* library = LibraryOf(object);
    const bool is_part_of_asker = library != nullptr && library == LibraryOf(*object.wanted_by);
    if (is_part_of_asker) return IsDependencysOwn(*object.wanted_by);
    return object.is_preloaded || !SiteOf(os::RealPath(object.wanted_by->file)).empty();
  }

  std::string LineOf(const Loaded& object, const std::string& version) const {
    const std::string name = file_.Shown(object.name);
    if (!object.found()) return absl::StrCat(name, " => not found");
    std::string line = absl::StrCat(name, " => ", file_.Shown(object.file), " (");
    if (const Library* library = LibraryOf(object))
      absl::StrAppend(&line, Title(*library, version), ", ");
    absl::StrAppend(&line, "through ", object.via, ")");
    return line;
  }

  // Adds the object to the JSON, and to the text unless only an installed package needs it.
  void List(const Loaded& object) {
    std::string key;
    std::string version;
    if (const Library* library = LibraryOf(object)) {
      key = std::string(library->key);
      if (object.found()) version = BinariesOf(object).version;
    }
    if (IsDependencysOwn(object)) {
      ++hidden_;
    } else {
      lines_.push_back(LineOf(object, version));
    }
    report_.lists["loads"].push_back({{"file", file_.name},
                                      {"library", key},
                                      {"name", file_.Shown(object.name)},
                                      {"path", file_.Shown(object.file)},
                                      {"version", version},
                                      {"via", object.via}});
  }

  std::string Describe(const Loaded& object) const {
    const std::string title = Title(*LibraryOf(object), BinariesOf(object).version);
    return absl::StrCat(file_.Shown(object.file), " (", title, "), through ", object.via);
  }

  // `what` follows the file's name in the message.
  Finding ErrorAtLoad(const Library& library, FindingId id, const std::string& what) const {
    return {.id = id,
            .severity = Severity::kError,
            .message = absl::StrCat(file_.name, " ", what),
            .library = std::string(library.key),
            .place = {.file = file_.name},
            .stage = Stage::kLoad};
  }

  // Reports a mix of installs, or a wrong one. `parts` are the library's files in the order in
  // which they are loaded, and the first is taken for the main one.
  void CheckInstall(const Library& library, const std::vector<const Loaded*>& parts) {
    const Loaded& main = *parts[0];
    Install install = InstallAt(library, main.file);
    install.origin = FromSearch(main.via);
    install.binaries_origin = install.origin;
    install.headers.dir = file_.Shown(install.headers.dir);
    install.binaries.file = file_.Shown(install.binaries.file);
    ListInstall(install, report_);

    const Binaries loaded = BinariesOf(main);
    if (const std::optional<Finding> mixed = MixedInstalls(library, parts, loaded))
      report_.findings.push_back(*mixed);
    std::optional<Finding> wrong = OtherThanBuiltWith(library, main, loaded);
    if (!wrong) wrong = OtherThanNamed(library, main, loaded);
    if (wrong) report_.findings.push_back(*wrong);
  }

  std::optional<Finding> MixedInstalls(const Library& library,
                                       const std::vector<const Loaded*>& parts,
                                       const Binaries& loaded) const {
    for (const Loaded* part : parts) {
      if (Interchangeable(loaded, BinariesOf(*part))) continue;
      Finding finding = ErrorAtLoad(library, FindingId::kMixedAtLoad,
                                    absl::StrCat("will load two installs of ", library.name));
      finding.evidence = {Describe(*parts[0]), Describe(*part)};
      finding.fix =
          "take one of them out of LD_LIBRARY_PATH and the run paths, or rebuild what needs the "
          "other";
      return finding;
    }
    return std::nullopt;
  }

  // The finding that `main` is not the install that the run paths alone lead to, which is taken for
  // the one that the file was built with. Empty if they agree, or the run paths lead to none.
  std::optional<Finding> OtherThanBuiltWith(const Library& library, const Loaded& main,
                                            const Binaries& loaded) const {
    // If torch has loaded the library first, the run path that counts is the extension's, not
    // torch's.
    const Loaded* asker = main.wanted_by;
    if (main.is_preloaded) asker = &loader_.loaded().front();
    if (asker == nullptr) return std::nullopt;
    const Loaded meant = loader_.ByRunPath(SonameOrName(main), *asker);
    if (!meant.found() || LibraryOf(meant) != &library) return std::nullopt;
    const Binaries built_with = BinariesOf(meant);
    if (Interchangeable(loaded, built_with)) return std::nullopt;

    Finding finding =
        ErrorAtLoad(library, FindingId::kWrongAtLoad,
                    absl::StrCat("will load ", Title(library, loaded.version),
                                 ", but was built with ", Title(library, built_with.version)));
    finding.evidence = {absl::StrCat("loads: ", Describe(main)),
                        absl::StrCat("built with: ", Describe(meant))};
    if (main.is_preloaded && !main.is_from_variable) {
      finding.fix = BuildWithTorchs(library, loaded);
    } else {
      finding.fix = absl::StrCat("remove ", main.via);
    }
    return finding;
  }

  // The finding that `main` is not the install that the user has named. Empty if they agree, if
  // none is named, or for a library of the toolkit.
  std::optional<Finding> OtherThanNamed(const Library& library, const Loaded& main,
                                        const Binaries& loaded) {
    const Install install = resolver_.Resolve(library.owner()).install;
    const Binaries& named = install.binaries;
    if (!library.is_standalone() || !named.found()) return std::nullopt;
    if (Interchangeable(loaded, named)) return std::nullopt;

    Finding finding = ErrorAtLoad(library, FindingId::kWrongAtLoad,
                                  absl::StrCat("will load ", Title(library, loaded.version),
                                               ", not the named ", Title(library, named.version)));
    finding.evidence = {absl::StrCat("loads: ", Describe(main)),
                        absl::StrCat("named: ", file_.Shown(named.file), " (from ",
                                     install.binaries_origin.Text(), ")")};
    if (main.is_preloaded) {
      finding.fix = BuildWithTorchs(library, loaded);
    } else if (loaded.soname == named.soname) {
      finding.fix = absl::StrCat("relink with a run path to ", file_.Shown(named.dir()),
                                 " (inject=always adds one), or put it in LD_LIBRARY_PATH");
    } else {
      // No search path can make a file that asks for libcudnn.so.8 load libcudnn.so.9.
      finding.fix = absl::StrCat("it was linked with ", loaded.soname,
                                 ", so build it from clean with: CUSHIM_CONFLICT=override");
    }
    return finding;
  }

  std::string BuildWithTorchs(const Library& library, const Binaries& torchs) const {
    return absl::StrCat("build it with the ", library.name, " that torch loads, in ",
                        file_.Shown(RootOf(Dirname(torchs.file))));
  }

  const CheckedFile& file_;
  const Loader& loader_;
  Resolver& resolver_;
  Report report_;
  Words lines_;
  size_t hidden_ = 0;  // How many files are in the JSON, but have no line.
};

}  // namespace

Report CheckLoadedInstalls(const CheckedFile& file, const Loader& loader, Resolver& resolver) {
  return InstallChecker(file, loader, resolver).Run();
}

}  // namespace cushim
