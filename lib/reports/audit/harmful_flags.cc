#include "lib/reports/audit/harmful_flags.h"

#include "absl/strings/str_cat.h"
#include "lib/finding/id.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {

Findings HarmfulFlags(const Invocation& invocation) {
  Findings findings;
  const auto absolute = [&](const SearchDir& dir) {
    return JoinPath(invocation.directory, dir.path);
  };
  for (const SearchDir& system : invocation.include_dirs) {
    if (system.via != Via::kSystem) continue;
    const bool uses_cxx_library = invocation.is_cxx && !invocation.no_default_dirs;
    if (uses_cxx_library && os::SameFile(absolute(system), "/usr/include")) {
      findings.push_back(
          {.id = FindingId::kHarmfulIsystem,
           .message = absl::StrCat("-isystem ", system.path,
                                   " breaks the #include_next of <cstdlib> and <cmath>"),
           .fix = "remove the flag: the compiler searches that directory anyway"});
    }
    for (const SearchDir& plain : invocation.include_dirs) {
      if (plain.via != Via::kInclude || !os::SameFile(absolute(plain), absolute(system))) continue;
      AddOnce(
          findings,
          {.id = FindingId::kDemotedDirectory,
           .message = absl::StrCat(
               plain.path, " is given as both -I and -isystem, so it loses its place among the -I"),
           .fix = "give it once, with the flag whose order you want"});
    }
  }
  return findings;
}

}  // namespace cushim
