#include "lib/setup/build_tools.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "lib/command/chain.h"
#include "lib/locate/contents.h"
#include "lib/setup/hook.h"
#include "lib/setup/store.h"
#include "lib/state/alias.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// A cache script, which CMake runs after it has read the presets and the -D options.
constexpr absl::string_view kCMakeInit =
    R"(foreach(_cushim_name CMAKE_PROJECT_INCLUDE_BEFORE CMAKE_PROJECT_INCLUDE CMAKE_PROJECT_TOP_LEVEL_INCLUDES)
  if("${${_cushim_name}}" MATCHES "/cushim[.]cmake")
    return()
  elseif(NOT _cushim_free AND (NOT ${_cushim_name} OR "${${_cushim_name}}" MATCHES "/cushim-run[.]cmake$"))
    set(_cushim_free ${_cushim_name})
  endif()
endforeach()
if(_cushim_free)
  set(${_cushim_free} "${CMAKE_CURRENT_LIST_DIR}/cushim-run.cmake" CACHE FILEPATH "The hook of cushim run" FORCE)
endif()
)";

// configure writes its compilers' bare names into the Makefile, and a later shell would look them
// up without the links. Once it has chosen, config.status runs this for `sed` commands that put
// each link's directory in front.
std::string LinkSubstitutions(const os::Environment& env) {
  Words dirs = env.PathDirectories();
  std::erase_if(dirs, std::not_fn(IsLinkDirectory));
  return absl::StrCat("#!/bin/sh\n[ -n \"$", kSetupVariable,
                      "\" ] || PATH=", ShellQuote(absl::StrJoin(dirs, ":")), R"sh(:$PATH
for name in CC CXX NVCC; do
  word=$(sed -n "s|^S\[\"$name\"\]=\"\([^ \"/][^ \"/]*\)[ \"].*|\1|p" "$1")
  file=$(command -v "$word") || continue
  [ ! -h "${file%/*}/)sh",
                      kLauncherAlias, R"sh(" ] || echo "s|@$name@|${file%/*}/@$name@|g"
done
)sh");
}

// autoconf reads this in place of the user's own site files, so it reads those.
std::string ConfigSite(const os::Environment& env) {
  const Words own = absl::StrSplit(env.Get("CONFIG_SITE"), ' ', absl::SkipEmpty());
  return absl::StrCat(
      "cushim_prefix=$prefix\ntest \"$prefix\" != NONE || cushim_prefix=$ac_default_prefix\nfor "
      "cushim_site in ",
      own.empty() ? R"("$cushim_prefix/share/config.site" "$cushim_prefix/etc/config.site")"
                  : ShellJoin(own),
      R"sh(; do
  if test -r "$cushim_site"; then . "$cushim_site"; fi
done
extrasub="$extrasub
\`$)sh",
      kSetupVariable, R"sh(/link-substitutions \$0\`"
)sh");
}

// torch.utils.cpp_extension calls nvcc by its full path, which it works out in this way.
std::string TorchNvcc(const std::string& launcher) {
  return absl::StrCat(
      "#!/bin/sh\nhome=${CUDA_HOME:-$CUDA_PATH}\n"
      "[ -n \"$home\" ] && nvcc=$home/bin/nvcc || nvcc=$(command -v nvcc) || "
      "nvcc=/usr/local/cuda/bin/nvcc\n"
      "exec ",
      ShellQuote(launcher), " \"$nvcc\" \"$@\"\n");
}

bool IsCMakeConfigure(const Words& command) {
  return command.size() > 1 && absl::c_none_of(command, [](const std::string& word) {
           return IsOneOf(word,
                          {"-E", "-N", "-h", "-version", "--version", "--build", "--install",
                           "--open", "--workflow", "--find-package", "--system-information"}) ||
                  absl::StartsWith(word, "-P") || absl::StartsWith(word, "--help") ||
                  absl::StartsWith(word, "--list-presets");
         });
}

// Meson keeps the machine files of the first set-up, unless it is given others.
bool IsFirstMesonSetup(const Words& command) {
  if (command.size() < 2 || absl::c_any_of(command, [](const std::string& word) {
        return IsOneOf(
            word, {"--wipe", "--reconfigure", "--internal", "--version", "-v", "--help", "-h"});
      }))
    return false;
  return !IsOneOf(command[1], {"compile", "configure", "devenv", "dist", "env2mfile", "fmt",
                               "format", "help", "init", "install", "introspect", "reprotest",
                               "rewrite", "runpython", "subprojects", "test", "wrap"});
}

// Meson records a compiler by the name that it was given, so it is given the link's full path.
std::string MesonNativeFile(const os::Environment& env) {
  struct Language {
    const char* key;
    const char* variable;
    const char* usual;
  };
  std::string text = "[binaries]\n";
  for (const auto& [key, variable, usual] :
       {Language{"c", "CC", "cc"}, Language{"cpp", "CXX", "c++"},
        Language{"cuda", "CUDACXX", "nvcc"}}) {
    Words words = SplitWords(env.Get(variable), Quoting::kShell).value_or(Words{"?"});
    if (words.empty()) words = {usual};
    words[0] = env.FindProgram(words[0]);
    if (!IsAlias(words[0]) || env.IsSet(absl::StrCat(variable, "_FOR_BUILD"))) continue;
    for (std::string& word : words)
      word = absl::StrCat("'", absl::StrReplaceAll(word, {{"\\", "\\\\"}, {"'", "\\'"}}), "'");
    absl::StrAppend(&text, key, " = [", absl::StrJoin(words, ", "), "]\n");
  }
  return text;
}

}  // namespace

bool IsBuildTool(absl::string_view name) { return IsOneOf(name, {"cmake", "cmake3", "meson"}); }

absl::Status SetUpBuildTools(const std::string& root, const std::string& launcher,
                             os::Environment& env) {
  ASSIGN_OR_RETURN(std::string hook, HookText({launcher}));
  ASSIGN_OR_RETURN(const std::string dir,
                   Store(root, "hooks",
                         {{"config.site", Entry::Type::kFile, ConfigSite(env)},
                          {"link-substitutions", Entry::Type::kScript, LinkSubstitutions(env)},
                          {"cushim-run.cmake", Entry::Type::kFile, std::move(hook)},
                          {"init.cmake", Entry::Type::kFile, std::string(kCMakeInit)},
                          {"torch-nvcc", Entry::Type::kScript, TorchNvcc(launcher)}}));
  env.Set(kSetupVariable, dir);
  // The path passes through a shell, sed and make.
  if (IsSafeForNvcc(dir)) env.Set("CONFIG_SITE", JoinPath(dir, "config.site"));

  const std::string own(env.Get("PYTORCH_NVCC"));
  env.Set("PYTORCH_NVCC", own.empty() ? ShellQuote(JoinPath(dir, "torch-nvcc"))
                                      : absl::StrCat(ShellQuote(launcher), " ", own));
  // It would otherwise put ccache in front of cushim.
  env.Set("TORCH_NO_COMPILER_WRAPPER", "1");
  return absl::OkStatus();
}

Words AdaptBuildTool(Words command, const os::Environment& env) {
  const std::string dir(env.Get(kSetupVariable));
  const absl::string_view name = Basename(command[0]);
  if (dir.empty() || !IsBuildTool(name)) return command;
  if (name != "meson") {
    if (IsCMakeConfigure(command)) Append(command, {"-C", JoinPath(dir, "init.cmake")});
  } else if (IsFirstMesonSetup(command)) {
    const absl::StatusOr<std::string> stored = Store(
        Dirname(Dirname(dir)), "hooks", {{"native.ini", Entry::Type::kFile, MesonNativeFile(env)}});
    // First, so that the user's own machine files override it.
    if (stored.ok())
      command.insert(command.begin() + (command[1] == "setup" ? 2 : 1),
                     absl::StrCat("--native-file=", *stored, "/native.ini"));
  }
  return command;
}

}  // namespace cushim
