#include "lib/repair/remedy.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/packages.h"
#include "lib/repair/reasons.h"

namespace cushim {

Finding Unmet(const Need& need, FindingId id, absl::string_view why, std::string fix) {
  return {.id = id,
          .severity = Severity::kError,
          .message = absl::StrCat(Reason(need), ", and ", why),
          .fix = std::move(fix),
          .library = std::string(need.library->key),
          .place = {.header = need.kind == Need::Kind::kHeader ? need.name : ""},
          .unmet = {need.name}};
}

Finding WhyNoRemedy(const Need& need, const Resolution& resolution) {
  const bool headers = need.is_for_headers();
  if (const auto& problem = headers ? resolution.headers_problem : resolution.binaries_problem) {
    return *problem;
  }
  const Library& library = *need.library;
  const Install& install = resolution.install;
  const absl::string_view half = headers ? "headers" : "library";
  Finding finding;
  if (library.is_of_toolkit() && !resolution.toolkit.found()) {
    finding = Unmet(need, FindingId::kNoInstall, "no CUDA toolkit was found",
                    "set CUDA_HOME to the toolkit's root");
  } else if (library.is_of_toolkit()) {
    const Install& runtime = resolution.toolkit;
    const std::string file = headers ? need.name : absl::StrCat("lib", library.main_library());
    finding = Unmet(need, FindingId::kPartialInstall,
                    absl::StrCat(TitleAndPlace(runtime), " does not have it"),
                    InstallPartFix(file, RootOf(runtime.place()), runtime.version()));
  } else if (install.found()) {
    finding = Unmet(need, FindingId::kPartialInstall,
                    absl::StrCat(Describe(install), " has no ", half, " of its version beside it"),
                    absl::StrCat("install its development package, or set ", library.prefix,
                                 headers ? "_INCLUDE_DIR" : "_LIBRARY"));
  } else {
    finding = Unmet(need, FindingId::kNoInstall,
                    absl::StrCat("no usable ", library.name, " is named or was found"),
                    absl::StrCat("set ", library.prefix, "_ROOT, or ", library.prefix,
                                 "_INCLUDE_DIR and ", library.prefix, "_LIB_DIR"));
  }
  for (const PassedOver& other : resolution.passed_over) {
    finding.unmet.passed_over.push_back(other.place);
    finding.evidence.push_back(
        absl::StrCat("passed over ", other.what, " (", other.origin.Text(), "): ", other.reason));
  }
  return finding;
}

}  // namespace cushim
