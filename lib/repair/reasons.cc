#include "lib/repair/reasons.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "lib/finding/id.h"
#include "lib/locate/contents.h"
#include "lib/locate/toolkit_files.h"
#include "lib/os/files.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

using NeedKind = Need::Kind;

std::string CMakeQuote(const std::string& path) {
  if (IsSafeForNvcc(path)) return path;
  return absl::StrCat(
      "\"", absl::StrReplaceAll(path, {{"\\", "\\\\"}, {"\"", "\\\""}, {"$", "\\$"}}), "\"");
}

// A list of strings, as Meson and Python both write it.
std::string QuotedList(const Words& words) {
  Words quoted;
  for (const std::string& word : words)
    quoted.push_back(
        absl::StrCat("'", absl::StrReplaceAll(word, {{"\\", "\\\\"}, {"'", "\\'"}}), "'"));
  return absl::StrCat("[", absl::StrJoin(quoted, ", "), "]");
}

std::string HeaderFix(const Install& install, const FixSite& site) {
  const std::string& dir = install.headers.dir;
  if (!install.headers.suffix.empty()) {
    return absl::StrCat("give the headers in ", dir,
                        " their plain names (update-alternatives does)");
  }
  if (site.system == BuildSystem::kMeson)
    return absl::StrCat("in the target's dependencies: declare_dependency(compile_args: ",
                        QuotedList({"-isystem", dir}), ")");
  if (site.system == BuildSystem::kSetuptools)
    return absl::StrCat("in the extension in setup.py: include_dirs=", QuotedList({dir}));
  if (site.system != BuildSystem::kCMake)
    return absl::StrCat("add -isystem ", ShellQuote(dir), " to the compile flags");
  // The project's own cache entry keeps the fix good on other machines.
  const std::string& entry = site.include_entry;
  return absl::StrCat("target_include_directories(", site.target, " SYSTEM PRIVATE ",
                      entry.empty() ? CMakeQuote(dir) : absl::StrCat("${", entry, "}"), ")");
}

// The words that link these files. nvcc refuses -Wl, and a file whose name ends in a version. It
// groups archives itself, and puts what it passes to the linker ahead of the objects.
Words LinkWords(const Need& need, Words shared, Words archives, bool for_nvcc) {
  const auto surround = [](const char* before, Words& words, const char* after) {
    words.insert(words.begin(), before);
    words.emplace_back(after);
  };
  if (for_nvcc && !shared.empty()) {
    shared = {"-Xlinker", absl::StrCat("--push-state,--no-as-needed,", absl::StrJoin(shared, ","),
                                       ",--pop-state")};
  }
  if (!for_nvcc && archives.size() > 1) surround("-Wl,--start-group", archives, "-Wl,--end-group");
  Append(archives, shared);
  if (!for_nvcc && need.kind == NeedKind::kSoname)
    surround("-Wl,--push-state,--no-as-needed", archives, "-Wl,--pop-state");
  return archives;
}

std::string LinkFix(const Addition& addition, const FixSite& site) {
  const Need& need = addition.need;
  const Binaries& binaries = addition.install.binaries;
  auto [names, files] = addition.replacement;
  if (names.empty() && (need.kind == NeedKind::kLinkName || need.kind == NeedKind::kLinkAlways))
    names = {need.name};
  if (binaries.is_archive()) files = site.archives;
  if (files.empty()) files = {binaries.file};
  Words shared;
  Words archives;
  for (const std::string& file : files)
    (absl::EndsWith(file, ".a") ? archives : shared).push_back(file);
  const bool for_nvcc = site.is_nvcc && site.system != BuildSystem::kCMake;
  Words words = LinkWords(need, shared, archives, for_nvcc);
  if (site.system != BuildSystem::kCMake) {
    const std::string drop =
        names.empty() ? "" : absl::StrCat("drop -l", absl::StrJoin(names, " -l"), " and ");
    if (!shared.empty() && !IsStub(binaries.file)) {
      // Meson knows a run path only in this form, and keeps it when it installs.
      Append(words, site.system == BuildSystem::kMeson && !for_nvcc
                        ? Words{absl::StrCat("-Wl,-rpath,", binaries.dir())}
                        : Words{"-Xlinker", "-rpath", "-Xlinker", binaries.dir()});
    }
    if (site.system == BuildSystem::kMeson) {
      return absl::StrCat(drop, "add to the target's dependencies: declare_dependency(link_args: ",
                          QuotedList(words), ")");
    }
    if (site.system == BuildSystem::kSetuptools)
      return absl::StrCat(drop,
                          "add to the extension in setup.py: extra_link_args=", QuotedList(words));
    return absl::StrCat(drop, "end the link with ", ShellJoin(words));
  }
  for (std::string& word : words) {
    if (!absl::StartsWith(word, "-")) word = CMakeQuote(word);
  }
  return absl::StrCat(
      names.empty() ? ""
                    : absl::StrCat("replace ", absl::StrJoin(names, " "), " with the file",
                                   names.size() > 1 ? "s: " : ": "),
      "target_link_libraries(", site.target, " PRIVATE ", absl::StrJoin(words, " "), ")");
}

}  // namespace

std::string Reason(const Need& need) {
  switch (need.kind) {
    case NeedKind::kHeader:
      return absl::StrCat(need.name, " cannot be found");
    case NeedKind::kUndeclared:
      return absl::StrCat(need.name, " is undeclared and ", need.library->main_header(),
                          " cannot be found");
    case NeedKind::kLinkName:
      return absl::StrCat("-l", need.name, " cannot be found");
    case NeedKind::kSoname:
      return absl::StrCat("a library on the link needs ", need.name);
    case NeedKind::kSymbol:
      return absl::StrCat(need.name, " is undefined");
    case NeedKind::kHeaderAlways:
      return absl::StrCat("inject=always and ", need.name, " is out of reach");
    case NeedKind::kLinkAlways:
      return absl::StrCat("inject=always and the link names ", need.name);
    case NeedKind::kHeaderOverride:
    case NeedKind::kLibraryOverride:
      return absl::StrCat("another copy, ", need.name, ", came first");
    case NeedKind::kRunPath:
      return absl::StrCat("the loader would not find ", need.name);
  }
  return "";
}

std::string PermanentFix(const Addition& addition, const FixSite& site) {
  const Need& need = addition.need;
  const Install& install = addition.install;
  if (need.kind == NeedKind::kHeaderOverride || need.kind == NeedKind::kLibraryOverride) {
    return absl::StrCat("remove the copy at ", need.name, ", or take it off the search path");
  }
  if (need.kind == NeedKind::kRunPath) {
    return absl::StrCat("end the link with -Xlinker -rpath -Xlinker ",
                        ShellQuote(install.binaries.dir()));
  }
  FixSite known = site;
  if (site.system == BuildSystem::kCMake && site.target.empty()) known.system = BuildSystem::kNone;
  return need.is_for_headers() ? HeaderFix(install, known) : LinkFix(addition, known);
}

std::string DescribeAddition(const Addition& addition) {
  const Install& install = addition.install;
  const bool headers = addition.need.is_for_headers();
  return absl::StrCat(
      "added ", ShellJoin(addition.words()), " (",
      Title(*install.library, headers ? install.version() : install.binaries.version), ", from ",
      (headers ? install.origin : install.binaries_origin).Text(), ") because ",
      Reason(addition.need), addition.caveat.empty() ? "" : "; ", addition.caveat);
}

FixSite FixSiteOf(const Build& build, const std::string& target, const Install& install,
                  const Invocation* invocation) {
  FixSite site = {target, BuildSystemOf(build, invocation),
                  invocation != nullptr && invocation->is_nvcc()};
  const std::string& entry = install.origin.name;
  if (os::SameFile(build.Entry(entry), install.headers.dir)) site.include_entry = entry;
  if (install.binaries.is_archive()) site.archives = LibraryFiles(install, true);
  return site;
}

std::string SummarizeAddition(const Addition& addition) {
  const Install& install = addition.install;
  const bool headers = addition.need.is_for_headers();
  return absl::StrCat(
      headers ? "added the include path of "
              : (addition.need.kind == NeedKind::kRunPath ? "added a run path to " : "linked "),
      Title(*install.library, headers ? install.version() : install.binaries.version), " (",
      headers ? install.headers.dir : install.binaries.dir(), ", from ",
      (headers ? install.origin : install.binaries_origin).Text(), ")");
}

Finding FindingOf(const Need& need, const std::string& target) {
  const std::string who = target.empty() ? "the build" : absl::StrCat("target ", target);
  Finding finding = {
      .id = need.is_for_headers() ? FindingId::kMissingHeader : FindingId::kMissingLibrary,
      .severity = need.came_from_failure() ? Severity::kError : Severity::kWarning,
      .message = absl::StrCat(who, ": ", Reason(need)),
      .library = std::string(need.library->key),
      .target = target,
      .stage = need.is_for_headers() ? Stage::kCompile : Stage::kLink};
  if (need.kind == NeedKind::kHeaderOverride) finding.id = FindingId::kShadowedHeader;
  if (need.kind == NeedKind::kLibraryOverride) finding.id = FindingId::kShadowedLibrary;
  if (need.kind == NeedKind::kHeader) {
    finding.message = absl::StrCat(who, " cannot find ", need.name);
    finding.header = need.name;
  }
  return finding;
}

}  // namespace cushim
