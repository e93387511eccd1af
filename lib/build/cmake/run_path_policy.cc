#include "lib/build/cmake/run_path_policy.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace cushim {

RunPathPolicy RunPathPolicyOf(const Build& build, const os::Environment& env) {
  // The hook's value is "managed", followed by "+install" and "+link" where those apply.
  if (const absl::string_view said = env.Get("CUSHIM_CMAKE_RPATH"); !said.empty()) {
    return {.is_managed = true,
            .has_install_path = absl::StrContains(said, "+install"),
            .installs_link_path = absl::StrContains(said, "+link")};
  }
  const auto is_on = [&](const char* entry) {
    return IsOneOf(absl::AsciiStrToUpper(build.Entry(entry)), {"1", "ON", "YES", "TRUE", "Y"});
  };
  const bool skips_run_paths = is_on("CMAKE_SKIP_RPATH") || is_on("CMAKE_SKIP_BUILD_RPATH") ||
                               is_on("CMAKE_SKIP_INSTALL_RPATH");
  const bool names_run_paths =
      is_on("CMAKE_BUILD_WITH_INSTALL_RPATH") || !build.Entry("CMAKE_INSTALL_RPATH").empty();
  return {.is_managed = skips_run_paths || names_run_paths};
}

}  // namespace cushim
