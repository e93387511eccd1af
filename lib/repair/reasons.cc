#include "lib/repair/reasons.h"

#include "absl/strings/str_replace.h"
#include "lib/locate/contents.h"
#include "lib/os/files.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

using NeedKind = Need::Kind;

std::string CMakeQuote(const std::string& path) {
  if (IsSafeForNvcc(path)) return path;
  return Cat("\"", absl::StrReplaceAll(path, {{"\\", "\\\\"}, {"\"", "\\\""}, {"$", "\\$"}}), "\"");
}

std::string HeaderFix(const Install& install, const FixSite& site) {
  const std::string& dir = install.headers.dir;
  if (!install.headers.suffix.empty()) {
    return Cat("give the headers in ", dir, " their plain names (update-alternatives does)");
  }
  if (!site.is_cmake) return Cat("add -isystem ", ShellQuote(dir), " to the compile flags");
  // The project's own cache entry keeps the fix good on other machines.
  const std::string& entry = site.include_entry;
  return Cat("target_include_directories(", site.target, " SYSTEM PRIVATE ",
             entry.empty() ? CMakeQuote(dir) : Cat("${", entry, "}"), ")");
}

std::string LinkFix(const Need& need, const Install& install, const FixSite& site) {
  const Binaries& binaries = install.binaries;
  const bool replaces = need.kind == NeedKind::kLinkName || need.kind == NeedKind::kLinkAlways;
  Words words = binaries.is_archive() ? site.archives : Words{binaries.file};
  const auto surround = [&](const char* before, const char* after) {
    words.insert(words.begin(), before);
    words.emplace_back(after);
  };
  if (words.size() > 1) surround("-Wl,--start-group", "-Wl,--end-group");
  if (need.kind == NeedKind::kSoname) {
    surround("-Wl,--push-state,--no-as-needed", "-Wl,--pop-state");
  }
  if (!site.is_cmake) {
    if (!binaries.is_archive()) Append(words, {"-Xlinker", "-rpath", "-Xlinker", binaries.dir()});
    return Cat(replaces ? Cat("drop -l", need.name, " and ") : "", "end the link with ",
               ShellJoin(words));
  }
  for (std::string& word : words) {
    if (!word.starts_with('-')) word = CMakeQuote(word);
  }
  return Cat(replaces ? Cat("replace ", need.name, " with the file: ") : "",
             "target_link_libraries(", site.target, " PRIVATE ", JoinWords(words, " "), ")");
}

}  // namespace

std::string Reason(const Need& need) {
  switch (need.kind) {
    case NeedKind::kHeader:
      return Cat(need.name, " cannot be found");
    case NeedKind::kUndeclared:
      return Cat(need.name, " is undeclared and ", need.library->main_header(), " cannot be found");
    case NeedKind::kLinkName:
      return Cat("-l", need.name, " cannot be found");
    case NeedKind::kSoname:
      return Cat("a library on the link needs ", need.name);
    case NeedKind::kSymbol:
      return Cat(need.name, " is undefined");
    case NeedKind::kHeaderAlways:
      return Cat("inject=always and ", need.name, " is out of reach");
    case NeedKind::kLinkAlways:
      return Cat("inject=always and the link names ", need.name);
    case NeedKind::kHeaderOverride:
    case NeedKind::kLibraryOverride:
      return Cat("conflict=override and ", need.name, " came first");
  }
  return "";
}

std::string PermanentFix(const Need& need, const Install& install, const FixSite& site) {
  if (need.kind == NeedKind::kHeaderOverride || need.kind == NeedKind::kLibraryOverride) {
    return Cat("remove the copy at ", need.name, ", or take it off the search path");
  }
  FixSite known = site;
  known.is_cmake = site.is_cmake && !site.target.empty();
  return need.is_for_headers() ? HeaderFix(install, known) : LinkFix(need, install, known);
}

std::string DescribeAddition(const Addition& addition) {
  const Install& install = addition.install;
  const bool headers = addition.need.is_for_headers();
  return Cat("added ", ShellJoin(addition.words()), " (",
             Title(*install.library, headers ? install.version() : install.binaries.version),
             ", from ", headers ? install.origin : install.binaries_origin, ") because ",
             Reason(addition.need), addition.caveat.empty() ? "" : "; ", addition.caveat);
}

std::string FindingId(const Need& need) {
  if (need.kind == NeedKind::kHeaderOverride) return "shadowed-header";
  if (need.kind == NeedKind::kLibraryOverride) return "shadowed-library";
  return need.is_for_headers() ? "missing-header" : "missing-library";
}

FixSite FixSiteOf(Resolver& resolver, const std::string& target, const Install& install) {
  FixSite site = {target, resolver.build().is_cmake};
  const std::string entry = install.origin.substr(0, install.origin.find(' '));
  if (os::SameFile(resolver.CacheEntry(entry), install.headers.dir)) site.include_entry = entry;
  if (install.binaries.is_archive()) site.archives = LibraryFiles(install, true);
  return site;
}

}  // namespace cushim
