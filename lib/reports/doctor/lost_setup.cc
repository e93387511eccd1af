// Recognises a build that was configured with compiler links or prefixes that are no longer there.
#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/build/build_system.h"
#include "lib/build/cmake/cache.h"
#include "lib/build/meson_info.h"
#include "lib/build/ninja_file.h"
#include "lib/command/compiler.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/os/files.h"
#include "lib/reports/doctor/doctor.h"
#include "lib/resolve/resolver.h"
#include "lib/state/choices.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// A directory of the set-up that `text` names and that is gone; empty if there is none.
std::string LostDirectoryIn(const std::string& text) {
  for (
      const std::string& dir : AllMatches(
          text,
          R"((?m)(?:^|['";|`,]|\s-\w|[:=] ?)(/[^='";|`:,\n]*?/(?:links|compilers|hooks|prefixes)/v1-[0-9a-f]{16})[\w/.+-]*)")) {
    if (!os::IsDirectory(dir)) return dir;
  }
  return "";
}

// With the installs that the build has used, since the variables that named them may be gone too.
Words RunWithSameInstalls(const Resolver& resolver) {
  Words command = {"cushim"};
  for (const Choice& choice : resolver.stored()) {
    const Install& install = choice.resolution.install;
    if (install.library->is_of_toolkit() || !os::Exists(install.place())) continue;
    Words roots = {RootOf(install.place())};
    if (install.binaries.found()) AddOnce(roots, RootOf(install.binaries.dir()));
    command.push_back(absl::StrCat(install.library->key, "=", absl::StrJoin(roots, ":")));
  }
  Append(command, {"run", "--"});
  return command;
}

// The rest of the cache stays. CMake keeps what it knows of its compilers in CMakeFiles.
std::string CMakeRecovery(const Resolver& resolver) {
  const Build& build = resolver.build();
  Words command = RunWithSameInstalls(resolver);
  command.emplace_back("cmake");
  for (const auto& [name, value] :
       ReadCMakeCache(build.cache_file(), [](absl::string_view) { return true; })) {
    if (LostDirectoryIn(value).empty()) continue;
    command.push_back(absl::EndsWith(name, "_COMPILER") && IdentifyCompiler(value)
                          ? absl::StrCat("-D", name, "=", Basename(value))
                          : absl::StrCat("-U", name));
  }
  command.push_back(build.path);
  return absl::StrCat(ShellJoin({"rm", "-rf", JoinPath(build.path, "CMakeFiles")}), " && ",
                      ShellJoin(command));
}

// Meson's rules for itself have the build's options in lower case.
std::string MesonsBuildRules(const std::string& dir) {
  std::string text = NinjaFileText(dir);
  RE2::GlobalReplace(&text, RE2(".* --internal .*", RE2::Latin1), "");
  return text;
}

std::string MesonRecovery(const Resolver& resolver) {
  const std::string& dir = resolver.build().path;
  Words command = RunWithSameInstalls(resolver);
  Append(command, {"meson", "setup", "--wipe", dir, MesonSourceDirectory(dir)});
  return ShellJoin(command);
}

std::string AutoconfRecovery(const Resolver& resolver) {
  Words command = RunWithSameInstalls(resolver);
  // A compiler that was named by its link is found again by its name.
  Append(command,
         {"sh", "-c",
          R"(sed -i -E "s#/[^='\"]*/(links|compilers)/v1-[0-9a-f]{16}/bin/##g" config.status)"
          " && ./config.status --recheck && ./config.status"});
  return absl::StrCat(ShellJoin({"cd", resolver.build().path}), " && ", ShellJoin(command));
}

}  // namespace

std::optional<Finding> LostSetup(const Resolver& resolver) {
  const Build& build = resolver.build();
  const bool is_meson = IsMesonBuild(build);
  const std::string file =
      build.is_cmake ? build.cache_file() : JoinPath(build.path, "config.status");
  const std::string lost =
      LostDirectoryIn(is_meson ? MesonsBuildRules(build.path) : os::ReadFile(file).value_or(""));
  if (lost.empty()) return std::nullopt;
  const auto recovery =
      build.is_cmake ? CMakeRecovery : (is_meson ? MesonRecovery : AutoconfRecovery);
  return Finding{.id = FindingId::kSetupGone,
                 .severity = Severity::kError,
                 .message = "this build was configured with files of cushim's that are gone",
                 .evidence = {absl::StrCat("its files name ", lost)},
                 .fix = absl::StrCat("reconfigure: ", recovery(resolver))};
}

}  // namespace cushim
