#include "lib/reports/check/check.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/library.h"
#include "lib/locate/python.h"
#include "lib/locate/torch.h"
#include "lib/os/elf.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/reports/check/checked_file.h"
#include "lib/reports/check/loaded_installs.h"
#include "lib/reports/check/loader.h"
#include "lib/reports/check/unresolved.h"
#include "lib/reports/check/wheel.h"
#include "lib/reports/describe.h"
#include "lib/resolve/resolver.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// Adds the report on one file to that on all files.
void AppendReport(const Report& part, Report& whole) {
  Append(whole.sections, part.sections);
  Append(whole.findings, part.findings);
  Append(whole.hints, part.hints);
  for (const auto& [name, list] : part.lists) Append(whole.lists[name], list);
  whole.libraries.insert(part.libraries.begin(), part.libraries.end());
}

// What `import torch` loads, if the file is an extension that needs it.
Words LoadedByTorch(const std::string& file, const os::Environment& env) {
  const os::ElfFile elf = os::ReadElf(file).value_or(os::ElfFile());
  const bool needs_torch = absl::c_any_of(
      elf.needed, [](const std::string& name) { return HasMatch(name, "^lib(?:c10|torch)"); });
  if (!needs_torch || elf.is_program) return {};
  const std::optional<Torch> torch = ActiveTorch(env);
  if (!torch) return {};
  Words files;
  for (const char* name : {kTorchGlobals, "libtorch_python.so", "libtorch.so", "libc10.so"}) {
    Append(files, os::Glob(JoinPath(torch->root, "lib"), name));
  }
  return files;
}

// auditwheel bundles only what an extension links with, under a new name such as
// libcudnn-0123abcd.so.9. A library that opens its parts by name then finds none, or those of
// another install.
Findings BundledWithoutParts(const std::string& name, const Loader& loader) {
  Findings findings;
  for (const Loaded& object : loader.loaded()) {
    const absl::string_view bundled = Basename(object.file);
    const Library* library = LibraryOfLinkName(FirstMatch(bundled, R"(^lib(\w+)-[0-9a-f]{8}\.so)"));
    if (library == nullptr || !library->opens_parts) continue;
    const bool is_main =
        absl::StartsWith(bundled, absl::StrCat("lib", library->main_library(), "-"));
    if (!is_main) continue;
    findings.push_back(
        {.id = FindingId::kMixedAtLoad,
         .severity = Severity::kError,
         .message = absl::StrCat(name, " loads a bundled ", bundled, " without the parts of ",
                                 library->name, " that it opens by name"),
         .evidence = {"it aborts at its first call, or mixes with the parts of another install"},
         .fix = absl::StrCat("depend on NVIDIA's wheel, and leave it out of the repair: auditwheel "
                             "repair --exclude 'lib",
                             library->main_library(), "*'"),
         .library = std::string(library->key),
         .place = {.file = name},
         .stage = Stage::kLoad});
  }
  return findings;
}

// The report on one program or library. Afterwards the `loader` holds what the file loads.
absl::StatusOr<Report> CheckFile(const CheckedFile& file, const Caller& caller, Loader& loader) {
  const Words of_torch = LoadedByTorch(file.path, caller.env);
  Words hints;
  if (!of_torch.empty()) {
    // This first load, without torch, only shows whether the file depends on torch being imported.
    RETURN_IF_ERROR(loader.Load(file.path));
    const bool stands_alone =
        absl::c_all_of(loader.loaded(), [](const Loaded& object) { return object.found(); });
    std::string hint = absl::StrCat(file.name, " was checked with the torch in ",
                                    Dirname(Dirname(of_torch[0])), " imported first");
    if (!stands_alone) hint += ", which it needs";
    hints.push_back(std::move(hint));
  }
  RETURN_IF_ERROR(loader.Load(file.path, of_torch));
  const Build build = OpenBuild(Dirname(os::RealPath(file.path)));
  ASSIGN_OR_RETURN(Resolver resolver, OpenResolver(caller, build));

  Report report = CheckLoadedInstalls(file, loader, resolver);
  const Unresolved unresolved = FindUnresolved(file, loader, SymbolsToCheck::kAll, resolver);
  Append(report.findings, unresolved.findings);
  Append(report.findings, BundledWithoutParts(file.name, loader));
  Append(report.hints, hints);
  Append(report.hints, unresolved.hints);
  return report;
}

Words AbsoluteRunPaths(const os::ElfFile& elf) {
  const std::string& run_path = elf.runpath.empty() ? elf.rpath : elf.runpath;
  Words dirs = os::SearchPathEntries(run_path);
  std::erase_if(dirs, [](const std::string& dir) { return !IsAbsolute(dir); });
  return dirs;
}

// Checks the wheel as if it were installed in the active Python environment.
absl::StatusOr<Report> CheckWheel(const std::string& wheel, const Caller& caller, Loader& loader) {
  ASSIGN_OR_RETURN(const os::TemporaryDirectory scratch,
                   os::TemporaryDirectory::Create(caller.env.TemporaryDirectory(), "cushim-"));
  const std::string site = os::RealPath(scratch.path());
  ASSIGN_OR_RETURN(const Words paths, UnpackWheel(wheel, site));
  LinkPackages(SitePackages(caller.env), site);
  Report report;
  if (paths.empty()) report.sections.push_back({wheel, {"holds no shared library"}});
  Words seen;
  for (const std::string& path : paths) {
    // A bundled library may rely on the run path of the extension that loads it, so it is not
    // checked again on its own.
    if (absl::c_linear_search(seen, path)) continue;
    const CheckedFile file = {
        .path = path, .name = wheel + path.substr(site.size()), .wheel = wheel, .site = site};
    ASSIGN_OR_RETURN(const Report of_file, CheckFile(file, caller, loader));
    AppendReport(of_file, report);
    for (const Loaded& object : loader.loaded()) seen.push_back(os::RealPath(object.file));
    for (const std::string& dir : AbsoluteRunPaths(loader.loaded().front().elf)) {
      report.hints.push_back(
          absl::StrCat(file.name, " has the run path ", dir, ", which other machines may lack"));
    }
  }
  return report;
}

absl::StatusOr<Report> CheckFileOrWheel(const std::string& path, const Caller& caller,
                                        Loader& loader) {
  if (Extension(path) == ".whl") return CheckWheel(path, caller, loader);
  return CheckFile({.path = path, .name = path}, caller, loader);
}

}  // namespace

absl::StatusOr<Report> Check(const Words& files, const Caller& caller) {
  Report report;
  report.lists["loads"] = {};
  Loader loader(caller.env);
  for (const std::string& file : files) {
    ASSIGN_OR_RETURN(const Report part, CheckFileOrWheel(file, caller, loader));
    AppendReport(part, report);
  }
  report.conclusion = CountFindings(report.findings);
  if (report.findings.empty())
    absl::StrAppend(&report.conclusion, " in what this machine would load");
  if (loader.loaded().empty()) report.conclusion = "there was no shared library to check";
  return report;
}

}  // namespace cushim
