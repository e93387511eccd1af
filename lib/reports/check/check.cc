#include "lib/reports/check/check.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/build/build.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/origin.h"
#include "lib/locate/python.h"
#include "lib/locate/torch.h"
#include "lib/locate/version.h"
#include "lib/os/elf.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/reports/check/loader.h"
#include "lib/reports/check/unresolved.h"
#include "lib/reports/check/wheel.h"
#include "lib/reports/describe.h"
#include "lib/resolve/resolver.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/status.h"
#include "re2/re2.h"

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
        if (!object.is_used || LibraryOf(object) != &library) continue;
        List(object, &library, section);
        if (!object.file.empty()) parts.push_back(&object);
      }
      if (!parts.empty()) CheckInstall(library, parts);
    }
    // The driver, and the parts of the toolkit that the table does not list.
    for (const Loaded& object : loader_.loaded()) {
      const bool is_nvidias = IsNvidiaFile(object.name);
      if (object.is_used && LibraryOf(object) == nullptr && (is_nvidias || object.file.empty()))
        List(object, nullptr, section);
    }
    const size_t hidden = listed_ - section.lines.size();
    if (hidden > 0)
      section.lines.push_back(
          absl::StrCat("not shown: ", hidden, " that its packages load; --json lists them"));
    if (section.lines.empty())
      section.lines.emplace_back("loads none of the libraries that cushim knows");
    report_.sections.push_back(std::move(section));
    ReportUnresolved(file_, loader_, resolver_, report_);
  }

 private:
  // Whether it loads well, and only because an installed package needs it.
  bool IsDependencysOwn(const Loaded& object) const {
    const Loaded& checked = loader_.loaded().front();
    if (object.file.empty() || object.wanted_by == nullptr || object.wanted_by == &checked ||
        absl::c_linear_search(checked.needs, &object))
      return false;
    // The parts of a library go with it.
    if (LibraryOf(object) != nullptr && LibraryOf(object) == LibraryOf(*object.wanted_by))
      return IsDependencysOwn(*object.wanted_by);
    return object.is_preloaded || !SiteOf(os::RealPath(object.wanted_by->file)).empty();
  }

  void List(const Loaded& object, const Library* library, Report::Section& section) {
    const bool has_version = library != nullptr && !object.file.empty();
    const std::string version = has_version ? BinariesOf(object).version : "";
    if (!IsDependencysOwn(object))
      section.lines.push_back(object.file.empty()
                                  ? absl::StrCat(object.name, " => not found")
                                  : absl::StrCat(object.name, " => ", object.file, " (",
                                                 has_version ? Title(*library, version) + ", " : "",
                                                 "through ", object.via, ")"));
    ++listed_;
    report_.lists["loads"].push_back(
        {{"file", file_},
         {"library", library != nullptr ? std::string(library->key) : ""},
         {"name", object.name},
         {"path", object.file},
         {"version", version},
         {"via", object.via}});
  }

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
                                .place = {.file = file_},
                                .stage = Stage::kLoad});
  }

  Install Named(const Library& library) { return resolver_.Resolve(library.owner()).install; }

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
    // What torch has loaded takes the place of what the extension's own run path leads to.
    const Loaded* asker = main.is_preloaded ? &loader_.loaded().front() : main.wanted_by;
    const Loaded meant =
        asker != nullptr
            ? loader_.ByRunPath(main.elf.soname.empty() ? main.name : main.elf.soname, *asker)
            : Loaded();
    const std::string use_torchs = absl::StrCat(
        "build it with the ", library.name, " that torch loads, in ", RootOf(Dirname(ours.file)));
    const std::string wrong = absl::StrCat("will load ", Title(library, ours.version));
    if (!meant.file.empty() && LibraryOf(meant) == &library &&
        !Interchangeable(ours, BinariesOf(meant))) {
      Add(library, FindingId::kWrongAtLoad,
          absl::StrCat(wrong, ", but was built with ", Title(library, BinariesOf(meant).version)),
          {absl::StrCat("loads: ", Describe(main)), absl::StrCat("built with: ", Describe(meant))},
          main.is_preloaded && !absl::StartsWith(main.via, "LD_")
              ? use_torchs
              : absl::StrCat("remove ", main.via));
    } else if (const Install& named = Named(library); library.is_standalone() &&
                                                      named.binaries.found() &&
                                                      !Interchangeable(ours, named.binaries)) {
      // The file asks for one soname, which no search path changes.
      const std::string fix =
          ours.soname == named.binaries.soname
              ? absl::StrCat("relink with a run path to ", named.binaries.dir(),
                             " (inject=always adds one), or put it in LD_LIBRARY_PATH")
              : absl::StrCat("it was linked with ", ours.soname,
                             ", so build it from clean with: CUSHIM_CONFLICT=override");
      Add(library, FindingId::kWrongAtLoad,
          absl::StrCat(wrong, ", not the named ", Title(library, named.binaries.version)),
          {absl::StrCat("loads: ", Describe(main)),
           absl::StrCat("named: ", named.binaries.file, " (from ", named.binaries_origin.Text(),
                        ")")},
          main.is_preloaded ? use_torchs : fix);
    }
  }

  const std::string& file_;
  const Loader& loader_;
  Resolver& resolver_;
  Report& report_;
  size_t listed_ = 0;
};

// What `import torch` loads, if the file is an extension that needs it.
Words LoadedByTorch(const std::string& file, const os::Environment& env) {
  const os::ElfFile elf = os::ReadElf(file).value_or(os::ElfFile());
  const bool needs_torch = absl::c_any_of(
      elf.needed, [](const std::string& name) { return HasMatch(name, "^lib(?:c10|torch)"); });
  const std::optional<Torch> torch =
      needs_torch && !elf.is_program ? ActiveTorch(env) : std::nullopt;
  if (!torch) return {};
  Words files;
  for (const char* name : {kTorchGlobals, "libtorch_python.so", "libtorch.so", "libc10.so"}) {
    Append(files, os::Glob(JoinPath(torch->root, "lib"), name));
  }
  return files;
}

// auditwheel bundles only what an extension links with, under a new name. A library that opens its
// parts by name then finds none, or those of another install.
void CheckBundled(const std::string& name, const Loader& loader, Report& report) {
  for (const Loaded& object : loader.loaded()) {
    const std::string& file = object.file;
    const Library* library =
        LibraryOfLinkName(FirstMatch(Basename(file), R"(^lib(\w+)-[0-9a-f]{8}\.so)"));
    if (library == nullptr || !library->opens_parts ||
        !absl::StartsWith(Basename(file), absl::StrCat("lib", library->main_library(), "-")))
      continue;
    report.findings.push_back(
        {.id = FindingId::kMixedAtLoad,
         .severity = Severity::kError,
         .message = absl::StrCat(name, " loads a bundled ", Basename(file),
                                 " without the parts of ", library->name, " that it opens by name"),
         .evidence = {"it aborts at its first call, or mixes with the parts of another install"},
         .fix = absl::StrCat("depend on NVIDIA's wheel, and leave it out of the repair: auditwheel "
                             "repair --exclude 'lib",
                             library->main_library(), "*'"),
         .library = std::string(library->key),
         .place = {.file = name},
         .stage = Stage::kLoad});
  }
}

absl::Status CheckFile(const std::string& file, const std::string& name, const Caller& caller,
                       Loader& loader, Report& report) {
  const Words earlier = LoadedByTorch(file, caller.env);
  if (!earlier.empty()) {
    RETURN_IF_ERROR(loader.Load(file));
    const bool stands_alone =
        absl::c_none_of(loader.loaded(), [](const Loaded& object) { return object.file.empty(); });
    report.hints.push_back(absl::StrCat(name, " was checked with the torch in ",
                                        Dirname(Dirname(earlier[0])), " imported first",
                                        stands_alone ? "" : ", which it needs"));
  }
  RETURN_IF_ERROR(loader.Load(file, earlier));
  ASSIGN_OR_RETURN(Resolver resolver, OpenResolver(caller, OpenBuild(Dirname(os::RealPath(file)))));
  Checker(name, loader, resolver, report).Run();
  CheckBundled(name, loader, report);
  return absl::OkStatus();
}

// The report speaks of the wheel, and of the packages beside it, and not of where they were put.
void RenameInReport(const std::string& site, const std::string& wheel, Report& report) {
  const RE2 unpacked(absl::StrCat(RE2::QuoteMeta(site), R"(/[^\s,)']*)"), RE2::Latin1);
  const auto rename = [&](std::string& text) {
    for (re2::StringPiece path; unpacked.Match(text, 0, text.size(), RE2::UNANCHORED, &path, 1);) {
      const std::string real = os::RealPath(std::string(path.data(), path.size()));
      text.replace(path.data() - text.data(), path.size(),
                   IsWithin(real, site) ? wheel + real.substr(site.size()) : real);
    }
  };
  const auto rename_fields = [&](Fields& fields) {
    for (auto& [key, value] : fields) {
      if (auto* text = std::get_if<std::string>(&value)) rename(*text);
    }
  };
  for (Report::Section& section : report.sections) absl::c_for_each(section.lines, rename);
  for (auto& [key, fields] : report.libraries) rename_fields(fields);
  absl::c_for_each(report.lists["loads"], rename_fields);
  for (Finding& finding : report.findings) {
    for (std::string* text : {&finding.message, &finding.fix}) rename(*text);
    absl::c_for_each(finding.evidence, rename);
  }
}

// As if it were installed in the active Python environment.
absl::Status CheckWheel(const std::string& wheel, const Caller& caller, Loader& loader,
                        Report& report) {
  ASSIGN_OR_RETURN(const os::TemporaryDirectory scratch,
                   os::TemporaryDirectory::Create(caller.env.TemporaryDirectory(), "cushim-"));
  const std::string site = os::RealPath(scratch.path());
  ASSIGN_OR_RETURN(const Words files, UnpackWheel(wheel, site));
  LinkPackages(SitePackages(caller.env), site);
  if (files.empty()) report.sections.push_back({wheel, {"holds no shared library"}});
  Words seen;
  for (const std::string& file : files) {
    // A bundled library may rely on the run path of the extension that loads it.
    if (absl::c_linear_search(seen, file)) continue;
    const std::string name = wheel + file.substr(site.size());
    RETURN_IF_ERROR(CheckFile(file, name, caller, loader, report));
    for (const Loaded& object : loader.loaded()) seen.push_back(os::RealPath(object.file));
    const os::ElfFile& elf = loader.loaded().front().elf;
    for (const std::string& dir :
         os::SearchPathEntries(elf.runpath.empty() ? elf.rpath : elf.runpath)) {
      if (IsAbsolute(dir))
        report.hints.push_back(
            absl::StrCat(name, " has the run path ", dir, ", which other machines may lack"));
    }
  }
  RenameInReport(site, wheel, report);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Report> Check(const Words& files, const Caller& caller) {
  Report report;
  report.lists["loads"];
  Loader loader(caller.env);
  for (const std::string& file : files) {
    RETURN_IF_ERROR(Extension(file) == ".whl" ? CheckWheel(file, caller, loader, report)
                                              : CheckFile(file, file, caller, loader, report));
  }
  report.conclusion = CountFindings(report.findings);
  if (report.findings.empty())
    absl::StrAppend(&report.conclusion, " in what this machine would load");
  if (loader.loaded().empty()) report.conclusion = "there was no shared library to check";
  return report;
}

}  // namespace cushim
