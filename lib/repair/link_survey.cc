#include "lib/repair/link_survey.h"

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "lib/locate/library.h"
#include "lib/os/elf.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

// Whether the linker has reported the -l option for `file` as missing. cushim's own search then
// found a file that the link does not take.
bool LinkerMissed(const std::string& file, const Needs& needs) {
  return absl::c_any_of(needs, [&](const Need& need) {
    if (need.kind != Need::Kind::kLinkName) return false;
    return need.name == LinkNameOf(file) || need.name == absl::StrCat(":", Basename(file));
  });
}

}  // namespace

LinkSurvey SurveyLink(const CommandLookup& lookup, const Needs& needs) {
  const Library* library = needs[0].library;
  LinkSurvey survey;
  for (const std::string& file : lookup.LinkedFiles()) {
    if (LibraryOfFile(file) == library) {
      if (!LinkerMissed(file, needs)) AddOnce(survey.held, file);
      continue;
    }
    if (IsArchivePath(file)) continue;
    const absl::StatusOr<os::ElfFile> elf = os::ReadElf(file);
    if (!elf.ok()) continue;
    for (const std::string& soname : elf->needed) {
      if (LibraryOfFile(soname) == library) survey.dependents.push_back({file, soname});
    }
  }
  for (const Need& need : needs) {
    if (need.kind == Need::Kind::kSoname) survey.dependents.push_back({.soname = need.name});
  }
  return survey;
}

bool IsLinkedByPath(const Invocation& link, const std::string& file) {
  return absl::c_any_of(link.link_inputs, [&](const std::string& input) {
    return !LinkNameOf(input).empty() && JoinPath(link.directory, input) == file;
  });
}

}  // namespace cushim
