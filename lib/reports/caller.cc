#include "lib/reports/caller.h"

#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/build/build_system.h"
#include "lib/build/cmake/cache.h"
#include "lib/build/route.h"
#include "lib/command/chain.h"
#include "lib/os/files.h"
#include "lib/settings/settings.h"
#include "lib/util/status.h"

namespace cushim {

absl::StatusOr<Resolver> OpenResolver(const Caller& caller, Build build) {
  Words words;
  os::Environment env = caller.env;
  // Collect the settings and variables that the build's launchers and compiler links carry.
  for (const Words& launcher : BuildSystem::Of(build).Launchers(build)) {
    if (launcher.empty() || !IsCushim(launcher[0])) continue;
    Chain chain = RouteOf(ParseChain(launcher, env)).chain;
    Append(words, chain.settings);
    env = std::move(chain.env);
  }
  Append(words, caller.settings);
  Settings settings = LoadSettings(words, env);
  RETURN_IF_ERROR(settings.error);
  return Resolver(std::move(settings), std::move(env), std::move(build));
}

absl::StatusOr<Build> BuildAt(const std::string& path) {
  if (path.empty()) return OpenBuild(os::WorkingDirectory());
  if (!os::IsDirectory(path)) return absl::NotFoundError(absl::StrCat(path, ": not a directory"));
  Build build = OpenBuild(os::RealPath(path));
  if (!build.is_cmake) return build;
  ASSIGN_OR_RETURN(const std::string cache, os::ReadFile(build.cache_file()));
  absl::string_view text = WithoutBom(cache);
  for (int number = 1; !text.empty(); ++number) {
    const absl::string_view line = absl::StripAsciiWhitespace(TakeLine(text));
    const bool is_comment = absl::StartsWith(line, "#") || absl::StartsWith(line, "//");
    if (line.empty() || is_comment || ParseCacheLine(line)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(build.cache_file(), ": line ", number, " is not a cache entry"));
  }
  return build;
}

}  // namespace cushim
