// Recognises a build that was configured with compiler links or prefixes that are no longer there.
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/build/build_system.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/run_variables.h"
#include "lib/os/files.h"
#include "lib/reports/doctor/doctor.h"
#include "lib/resolve/resolver.h"
#include "lib/state/choices.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// A `cushim run` that names the installs which the build has used, since the variables that named
// them may be gone too.
Words RunWithSameInstalls(const Resolver& resolver) {
  Words command = {"cushim"};
  for (const Choice& choice : resolver.stored()) {
    const Install& install = choice.resolution.install;
    if (install.library->is_of_toolkit() || !os::Exists(install.place())) continue;
    Words prefixes = {RootOf(install.place())};
    if (install.binaries.found()) AddOnce(prefixes, RootOf(install.binaries.dir()));
    command.push_back(absl::StrCat(install.library->key, "=", absl::StrJoin(prefixes, ":")));
  }
  Append(command, {"run", "--"});
  return command;
}

}  // namespace

std::optional<Finding> LostSetup(const Resolver& resolver) {
  const Build& build = resolver.build();
  const BuildSystem& system = BuildSystem::Of(build);
  const std::string lost = LostSetupDirectoryIn(system.RecordedPaths(build));
  if (lost.empty()) return std::nullopt;
  const std::string command = system.ConfigureAgainCommand(RunWithSameInstalls(resolver), build);
  return Finding{.id = FindingId::kSetupGone,
                 .severity = Severity::kError,
                 .message = "this build was configured with files of cushim's that are gone",
                 .evidence = {absl::StrCat("its files name ", lost)},
                 .fix = absl::StrCat("reconfigure: ", command)};
}

}  // namespace cushim
