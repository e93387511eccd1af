#include "lib/setup/hook.h"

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

// The text of shim/cushim.cmake is compiled in, so that the executable is complete on its own.
constexpr absl::string_view kHook =
#include "hook_text.inc"
    ;

// A hook that is written into the home directory has the build use a copy of its own from then on.
constexpr absl::string_view kCopyIntoBuild =
    R"(string(FIND "${CMAKE_CURRENT_LIST_DIR}" "/.cushim/hooks/" _cushim_at)
if(_cushim_at EQUAL -1)
  get_filename_component(_cushim_copy "${CMAKE_CURRENT_LIST_DIR}" NAME)
  set(_cushim_copy "${CMAKE_BINARY_DIR}/.cushim/hooks/${_cushim_copy}")
  file(COPY "${CMAKE_CURRENT_LIST_FILE}" DESTINATION "${_cushim_copy}")
  foreach(_cushim_name CMAKE_PROJECT_TOP_LEVEL_INCLUDES CMAKE_PROJECT_INCLUDE CMAKE_PROJECT_INCLUDE_BEFORE)
    if(DEFINED CACHE{${_cushim_name}})
      string(REPLACE "${CMAKE_CURRENT_LIST_DIR}" "${_cushim_copy}" _cushim_value "$CACHE{${_cushim_name}}")
      set_property(CACHE ${_cushim_name} PROPERTY VALUE "${_cushim_value}")
    endif()
  endforeach()
endif()
)";

// The text of a hook that runs `launcher`, which is a program and its settings. Fails for a word
// with a ";", at which CMake would split it.
absl::StatusOr<std::string> HookTextFor(const Words& launcher) {
  std::string text = "set(_cushim_launcher";
  for (const std::string& word : launcher) {
    if (absl::StrContains(word, ';'))
      return absl::InvalidArgumentError(absl::StrCat(word, ": CMake cannot carry the \";\" in it"));
    absl::StrAppend(&text, " ", CMakeLiteral(word));
  }
  return absl::StrCat(text, ")\n", kCopyIntoBuild, kHook);
}

}  // namespace

absl::string_view HookText() { return kHook; }

absl::StatusOr<std::string> HookPath(const Words& settings, const os::Environment& env) {
  const std::string self = os::OwnExecutable();
  const std::string prefix = Dirname(Dirname(self));
  std::string installed = JoinPath(prefix, "share/cushim/cushim.cmake");
  const bool is_installed = self == JoinPath(prefix, "bin/cushim");
  if (settings.empty() && is_installed && os::IsFile(installed)) return installed;
  Words launcher = {self};
  Append(launcher, settings);
  ASSIGN_OR_RETURN(const std::string text, HookTextFor(launcher));
  absl::Status first_error;
  for (const std::string& root : SetupRoots(env)) {
    const absl::StatusOr<std::string> dir =
        Store(root, "hooks", {{"cushim.cmake", ViewEntry::Type::kFile, text}});
    if (dir.ok()) return JoinPath(*dir, "cushim.cmake");
    first_error.Update(dir.status());
  }
  return first_error;
}

std::string CMakeLiteral(absl::string_view text) {
  std::string fence = "=";
  while (absl::StrContains(text, absl::StrCat("]", fence))) fence += '=';
  return absl::StrCat("[", fence, "[", text, "]", fence, "]");
}

}  // namespace cushim
