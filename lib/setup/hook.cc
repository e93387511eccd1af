#include "lib/setup/hook.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/locate/contents.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/setup/store.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// shim/cushim.cmake, so that the executable is complete on its own.
constexpr absl::string_view kHook =
#include "hook_text.inc"
    ;

}  // namespace

absl::StatusOr<std::string> HookText(const Words& launcher) {
  std::string text = "set(_cushim_launcher";
  for (const std::string& word : launcher) {
    if (absl::StrContains(word, ';'))
      return absl::InvalidArgumentError(absl::StrCat(word, ": CMake cannot carry the \";\" in it"));
    absl::StrAppend(&text, " ", CMakeLiteral(word));
  }
  return absl::StrCat(text, ")\n", kHook);
}

absl::StatusOr<std::string> HookPath(const Words& settings, const os::Environment& env) {
  const std::string self = os::OwnExecutable();
  const std::string prefix = Dirname(Dirname(self));
  std::string installed = JoinPath(prefix, "share/cushim/cushim.cmake");
  if (settings.empty() && self == JoinPath(prefix, "bin/cushim") && os::IsFile(installed)) {
    return installed;
  }
  Words launcher = {self};
  Append(launcher, settings);
  ASSIGN_OR_RETURN(std::string text, HookText(launcher));
  ASSIGN_OR_RETURN(
      const std::string dir,
      Store(SetupRoots(env)[0], "hooks", {{"cushim.cmake", Entry::Type::kFile, std::move(text)}}));
  return JoinPath(dir, "cushim.cmake");
}

std::string HookCommand(const std::string& build_dir) {
  return absl::StrCat("cmake -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES=\"$(cushim cmake-hook)\" ",
                      ShellQuote(build_dir));
}

std::string CMakeLiteral(absl::string_view text) {
  std::string fence = "=";
  while (absl::StrContains(text, absl::StrCat("]", fence))) fence += '=';
  return absl::StrCat("[", fence, "[", text, "]", fence, "]");
}

}  // namespace cushim
