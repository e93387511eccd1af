#include "lib/repair/reasons.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "lib/finding/id.h"
#include "lib/locate/contents.h"
#include "lib/locate/half.h"
#include "lib/locate/library.h"
#include "lib/locate/origin.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

using NeedKind = Need::Kind;

// What the project's link must drop and add to do without `addition`, for a BuildSystem to word.
LinkChange LinkChangeFor(const Addition& addition) {
  const Need& need = addition.need;
  const Install& install = addition.install;
  LinkChange change = {.install = install,
                       .dropped_names = addition.replacement.names,
                       .is_for_dependency = need.kind == NeedKind::kSoname};
  const bool is_named_by_link =
      need.kind == NeedKind::kLinkName || need.kind == NeedKind::kLinkAlways;
  if (change.dropped_names.empty() && is_named_by_link) change.dropped_names = {need.name};
  change.lacks_only_directory =
      need.kind == NeedKind::kLinkName && LibraryContents(install).real_dir_will_do;

  Words files = addition.replacement.files;
  if (install.binaries.is_archive()) files = LibraryFiles(install, /*archives=*/true);
  if (files.empty()) files = {install.binaries.file};
  for (const std::string& file : files) {
    if (IsArchivePath(file)) {
      change.archives.push_back(file);
    } else {
      change.shared.push_back(file);
    }
  }
  return change;
}

absl::string_view WhatWasAdded(const Need& need) {
  if (need.is_for_headers()) return "added the include path of ";
  if (need.kind == NeedKind::kRunPath) return "added a run path to ";
  return "linked ";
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

Fix PermanentFix(const Addition& addition, const FixSite& site) {
  return PermanentFix(addition, site, BuildSystem::Of(site.build, site.invocation));
}

Fix PermanentFix(const Addition& addition, const FixSite& site, const BuildSystem& system) {
  const Need& need = addition.need;
  const Install& install = addition.install;
  if (need.is_override()) {
    return {absl::StrCat("remove the copy at ", need.name, ", or take it off the search path")};
  }
  if (need.kind == NeedKind::kRunPath) {
    return {absl::StrCat("end the link with ", ShellJoin(RunPathWords(install.binaries.dir())))};
  }

  const bool is_for_link = !need.is_for_headers();
  const std::string dir = install.HalfOf(need.half()).dir;
  const std::string obstacle = system.ObstacleIn(dir, is_for_link, site);
  if (!obstacle.empty()) return {obstacle};
  if (is_for_link) return system.LinkFix(LinkChangeFor(addition), site);
  if (!install.headers.suffix.empty()) {
    return {
        absl::StrCat("give the headers in ", dir, " their plain names (update-alternatives does)")};
  }
  return system.HeaderFix(install, site);
}

std::string DescribeAddition(const Addition& addition) {
  InstallHalf half = addition.install.HalfOf(addition.need.half());
  // "this build's earlier use of" is left out, so that the text is the same for the build's first
  // file as for the rest.
  half.origin.is_earlier = false;
  std::string text = absl::StrCat("added ", ShellJoin(addition.words()), " (",
                                  Title(*addition.install.library, half.version), ", from ",
                                  half.origin.Text(), ") because ", Reason(addition.need));
  for (const std::string& caveat : addition.caveats) absl::StrAppend(&text, "; ", caveat);
  return text;
}

std::string SummarizeAddition(const Addition& addition) {
  const InstallHalf half = addition.install.HalfOf(addition.need.half());
  return absl::StrCat(WhatWasAdded(addition.need), Title(*addition.install.library, half.version),
                      " (", half.dir, ", from ", half.origin.Text(), ")");
}

Finding FindingOf(const Need& need, const std::string& target) {
  const HalfTerms terms = TermsOf(need.half());
  Finding finding = {.id = terms.missing_id,
                     .severity = Severity::kWarning,
                     .message = Reason(need),
                     .library = std::string(need.library->key),
                     .place = {.target = target},
                     .stage = terms.stage};
  if (need.came_from_failure()) finding.severity = Severity::kError;
  std::string who = "the build";
  if (!target.empty()) {
    who = absl::StrCat("target ", target);
    finding.message = absl::StrCat(who, ": ", finding.message);
  }
  if (need.kind == NeedKind::kHeaderOverride) finding.id = FindingId::kShadowedHeader;
  if (need.kind == NeedKind::kLibraryOverride) finding.id = FindingId::kShadowedLibrary;
  if (need.kind == NeedKind::kHeader) {
    finding.message = absl::StrCat(who, " cannot find ", need.name);
    finding.place.header = need.name;
  }
  return finding;
}

}  // namespace cushim
