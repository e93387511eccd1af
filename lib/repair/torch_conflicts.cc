#include "lib/repair/torch_conflicts.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/finding/id.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/origin.h"
#include "lib/locate/version.h"
#include "lib/util/shell.h"

namespace cushim {

namespace {

// What the user must do so that `ours` is no longer named, and the build gets `theirs`.
std::string HowToStopNaming(const Install& ours, const Install& theirs) {
  const Library& library = *ours.library;
  if (ours.origin.kind == Origin::Kind::kCMakeCache) {
    return absl::StrCat("configure afresh with ", library.prefix,
                        "_ROOT=", ShellQuote(RootOf(theirs.place())));
  }
  if (ours.origin.kind != Origin::Kind::kVariable) {
    return absl::StrCat("remove the setting ", library.key);
  }
  const bool has_two_variables =
      !ours.binaries_origin.empty() && ours.binaries_origin != ours.origin;
  if (has_two_variables) {
    return absl::StrCat("unset ", ours.origin.name, " ", ours.binaries_origin.name);
  }
  return absl::StrCat("unset ", ours.origin.name);
}

}  // namespace

std::optional<Finding> OtherThanTorchs(const Torch& torch, const Resolution& named) {
  const Install& ours = named.install;
  if (!named.is_by_user() || !ours.found()) return std::nullopt;
  const Library& library = *ours.library;
  const Install theirs = torch.InstallOf(library);
  if (!theirs.found() || Interchangeable(ours, theirs)) return std::nullopt;
  const Origin& origin = ours.origin;
  return Finding{
      .id = FindingId::kTorchConflict,
      .message = absl::StrCat("torch ", torch.version, " loads ", Title(library, theirs.version()),
                              ", but ", origin.Text(), " names ", Title(library, ours.version())),
      .evidence = {absl::StrCat("torch loads: ", theirs.binaries.file),
                   absl::StrCat("named: ", ours.place())},
      .fix = absl::StrCat(HowToStopNaming(ours, theirs),
                          " to build against torch's; or install a torch that uses ",
                          Title(library, ours.version())),
      .library = std::string(library.key),
      .warn_once_key = theirs.version() + ours.place()};
}

std::optional<Finding> OtherCudaThanTorchs(const Torch& torch, const Install& toolkit) {
  const absl::string_view theirs = MajorOf(torch.cuda_version);
  const absl::string_view ours = MajorOf(toolkit.version());
  if (theirs.empty() || ours.empty() || theirs == ours) return std::nullopt;
  return Finding{
      .id = FindingId::kCudaMajorMismatch,
      .message = absl::StrCat("torch ", torch.version, " is built for CUDA ", torch.cuda_version,
                              ", but the toolkit is CUDA ", toolkit.version()),
      .evidence = {absl::StrCat("torch: ", torch.root), absl::StrCat("toolkit: ", toolkit.place())},
      .fix = absl::StrCat("set CUDA_HOME to a CUDA ", theirs,
                          " toolkit; or install a torch that is built for CUDA ", ours),
      .library = std::string(Toolkit().key),
      .warn_once_key = absl::StrCat(torch.version, toolkit.version())};
}

}  // namespace cushim
