#include "lib/setup/build_tools.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "lib/command/compiler_link.h"
#include "lib/locate/contents.h"
#include "lib/os/process.h"
#include "lib/setup/hook.h"
#include "lib/setup/keep.h"
#include "lib/setup/meson.h"
#include "lib/setup/store.h"
#include "lib/setup/torch_build.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// This script has cushim copy the set-up into the build directory, and points CMake at the copy.
constexpr absl::string_view kCMakeKeep = R"(function(_cushim_move original copy)
  get_cmake_property(names CACHE_VARIABLES)
  foreach(name IN LISTS names)
    get_property(value CACHE "${name}" PROPERTY VALUE)
    string(REPLACE "${original}" "${copy}" moved "${value}")
    if(NOT moved STREQUAL "${value}")
      set_property(CACHE "${name}" PROPERTY VALUE "${moved}")
    endif()
  endforeach()
endfunction()
execute_process(COMMAND "${CMAKE_CURRENT_LIST_DIR}/cushim-keep" cmake "${CMAKE_BINARY_DIR}"
                OUTPUT_VARIABLE _cushim_commands)
if(_cushim_commands AND NOT CMAKE_VERSION VERSION_LESS 3.18)
  cmake_language(EVAL CODE "${_cushim_commands}")
endif()
)";

// A project that an ExternalProject step configures has the hook, but not the cache script.
constexpr absl::string_view kRunHookStart =
    R"(set(_cushim_launcher "${CMAKE_CURRENT_LIST_DIR}/cushim-run")
if(DEFINED ENV{CUSHIM_SETUP} AND NOT CMAKE_CXX_COMPILER_LOADED AND NOT CMAKE_C_COMPILER_LOADED)
  include("${CMAKE_CURRENT_LIST_DIR}/keep.cmake")
endif()
)";

// This cache script puts the hook in the first of CMake's three variables that the user has left
// free. CMake runs it after it has read the presets and the -D options.
constexpr absl::string_view kCMakeInit = R"(include("${CMAKE_CURRENT_LIST_DIR}/keep.cmake")
foreach(_cushim_name CMAKE_PROJECT_INCLUDE_BEFORE CMAKE_PROJECT_INCLUDE CMAKE_PROJECT_TOP_LEVEL_INCLUDES)
  if("${${_cushim_name}}" MATCHES "/cushim[.]cmake")
    return()
  elseif(NOT _cushim_free AND (NOT ${_cushim_name} OR "${${_cushim_name}}" MATCHES "/cushim-run[.]cmake$"))
    set(_cushim_free ${_cushim_name})
  endif()
endforeach()
if(_cushim_free)
  set(${_cushim_free} "$ENV{CUSHIM_SETUP}/cushim-run.cmake" CACHE FILEPATH "The hook of cushim run" FORCE)
endif()
)";

// The text of a script that config.status runs, with its own path as the argument. configure writes
// its compilers' bare names into the Makefile, and a later shell would look them up without the
// links. So for each of CC, CXX and NVCC that is a bare name with a link, the script prints a `sed`
// command that puts the link's directory in front.
std::string LinkSubstitutions(const os::Environment& env) {
  // Outside `run`, the script puts the links on PATH itself. It finds them from its own path, so
  // that a copy in a build directory uses the links there.
  Words dirs = env.PathDirectories();
  std::erase_if(dirs, std::not_fn(IsLinkDirectory));
  for (std::string& dir : dirs)
    dir = absl::StrCat("${0%/hooks/*}/links/", Basename(Dirname(dir)), "/bin");
  return absl::StrCat("#!/bin/sh\n[ -n \"$", kSetupVariable,
                      "\" ] || PATH=", absl::StrJoin(dirs, ":"), R"sh(:$PATH
for name in CC CXX NVCC; do
  word=$(sed -n "s|^S\[\"$name\"\]=\"\([^ \"/][^ \"/]*\)[ \"].*|\1|p" "$1")
  file=$(command -v "$word") || continue
  [ ! -h "${file%/*}/)sh",
                      kLauncherLink, R"sh(" ] || echo "s|@$name@|${file%/*}/@$name@|g"
done
)sh");
}

// The site files that autoconf would read without cushim, as words for a shell.
std::string UsersSiteFiles(const os::Environment& env) {
  const Words named = absl::StrSplit(env.Get("CONFIG_SITE"), ' ', absl::SkipEmpty());
  if (!named.empty()) return ShellJoin(named);
  return R"("$cushim_prefix/share/config.site" "$cushim_prefix/etc/config.site")";
}

// The text of the script for CONFIG_SITE. autoconf reads it in place of the user's own site files,
// so it reads those first. It then copies the set-up into the build directory, and uses autoconf's
// `extrasub` to have config.status run the script of LinkSubstitutions.
std::string ConfigSite(const os::Environment& env) {
  return absl::StrCat(
      "cushim_prefix=$prefix\ntest \"$prefix\" != NONE || cushim_prefix=$ac_default_prefix\nfor "
      "cushim_site in ",
      UsersSiteFiles(env),
      R"sh(; do
  if test -r "$cushim_site"; then . "$cushim_site"; fi
done
# `make distcheck` fails if anything is left in its build directory.
case $PWD in
  */_build | */_build/sub) ;;
  *) eval "$("$CUSHIM_SETUP/cushim-keep" sh "$PWD")" ;;
esac
# The path passes through a shell, sed and make.
case $CUSHIM_SETUP in
  *[!-+./0-9A-Z_a-z]*) ;;
  *) extrasub="$extrasub
\`$CUSHIM_SETUP/link-substitutions \$0\`" ;;
esac
)sh");
}

// Whether this argument makes cmake do something other than configure a build.
bool SelectsOtherCMakeMode(const std::string& word) {
  if (word.starts_with("-P") || word.starts_with("--help") || word.starts_with("--list-presets"))
    return true;
  return IsOneOf(word, {"-E", "-N", "-h", "-version", "--version", "--build", "--install", "--open",
                        "--workflow", "--find-package", "--system-information"});
}

}  // namespace

bool IsCMakeConfigure(const Words& command) {
  const bool is_cmake = command.size() > 1 && IsOneOf(Basename(command[0]), {"cmake", "cmake3"});
  return is_cmake && absl::c_none_of(command, SelectsOtherCMakeMode);
}

bool IsBuildTool(absl::string_view name) { return IsOneOf(name, {"cmake", "cmake3", "meson"}); }

absl::StatusOr<BuildToolFiles> StoreBuildToolFiles(const std::string& root,
                                                   const std::string& launcher,
                                                   const os::Environment& env) {
  using enum ViewEntry::Type;
  std::vector<ViewEntry> files = {
      {std::string(kLauncherLink), kScript, launcher},
      {std::string(kKeepProgram), kSymlink, os::OwnExecutable()},
      {"link-substitutions", kScript, LinkSubstitutions(env)},
      {"cushim-run.cmake", kFile, absl::StrCat(kRunHookStart, HookText())},
      {"init.cmake", kFile, std::string(kCMakeInit)},
      {"keep.cmake", kFile, std::string(kCMakeKeep)}};
  Append(files, TorchFiles());
  ASSIGN_OR_RETURN(const std::string dir, Store(root, "hooks", std::move(files)));
  // configure splits CONFIG_SITE at blanks, so that one file may have to go elsewhere.
  std::string site_root = root;
  if (!IsSafeForNvcc(root)) site_root = SetupRoots(env).back();
  ASSIGN_OR_RETURN(const std::string site_dir,
                   Store(site_root, "hooks", {{"config.site", kFile, ConfigSite(env)}}));
  return BuildToolFiles{.dir = dir, .config_site = JoinPath(site_dir, "config.site")};
}

void AdaptBuildTool(Words& command, os::Environment& env) {
  const std::string dir(env.Get(kSetupVariable));
  if (dir.empty()) return;
  if (IsCMakeConfigure(command)) Append(command, {"-C", JoinPath(dir, "init.cmake")});
  if (Basename(command[0]) == "meson") AdaptMeson(command, env);
}

}  // namespace cushim
