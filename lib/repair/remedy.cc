#include "lib/repair/remedy.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/locate/half.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/packages.h"
#include "lib/repair/reasons.h"

namespace cushim {

namespace {

Finding NotInToolkit(const Need& need, const Install& runtime) {
  if (!runtime.found()) {
    return Unmet(need, FindingId::kNoInstall, "no CUDA toolkit was found",
                 "set CUDA_HOME to the toolkit's root");
  }
  std::string file = need.name;
  if (!need.is_for_headers()) file = absl::StrCat("lib", need.library->main_library());
  return Unmet(need, FindingId::kPartialInstall,
               absl::StrCat(TitleAndPlace(runtime), " does not have it"),
               InstallPartFix(file, RootOf(runtime.place()), runtime.version()));
}

Finding NotInInstall(const Need& need, const Install& install) {
  const Library& library = *need.library;
  if (!install.found()) {
    return Unmet(need, FindingId::kNoInstall,
                 absl::StrCat("no usable ", library.name, " is named or was found"),
                 absl::StrCat("set ", library.prefix, "_ROOT, or ", library.prefix,
                              "_INCLUDE_DIR and ", library.prefix, "_LIB_DIR"));
  }
  const HalfTerms half = TermsOf(need.half());
  return Unmet(need, FindingId::kPartialInstall,
               absl::StrCat(Describe(install), " has no ", half.noun, " of its version beside it"),
               absl::StrCat("install its development package, or set ", library.prefix,
                            half.variable_suffix));
}

}  // namespace

Finding Unmet(const Need& need, FindingId id, absl::string_view why, std::string fix) {
  Finding finding = {.id = id,
                     .severity = Severity::kError,
                     .message = absl::StrCat(Reason(need), ", and ", why),
                     .fix = std::move(fix),
                     .library = std::string(need.library->key),
                     .unmet = {need.name}};
  if (need.kind == Need::Kind::kHeader) finding.place.header = need.name;
  return finding;
}

Finding WhyNoRemedy(const Need& need, const Resolution& resolution) {
  const std::optional<Finding>& problem = resolution.ProblemOf(need.half());
  if (problem) return *problem;
  Finding finding;
  if (need.library->is_of_toolkit()) {
    finding = NotInToolkit(need, resolution.toolkit);
  } else {
    finding = NotInInstall(need, resolution.install);
  }
  for (const PassedOver& other : resolution.passed_over) {
    finding.unmet.passed_over.push_back(other.place);
    finding.evidence.push_back(
        absl::StrCat("passed over ", other.what, " (", other.origin.Text(), "): ", other.reason));
  }
  return finding;
}

}  // namespace cushim
