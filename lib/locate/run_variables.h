// What `run` and `shellenv` say of their own changes to the environment, so that a variable which
// they set is never taken for one that the user set.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "lib/locate/library.h"
#include "lib/os/environment.h"

namespace cushim {

// For each variable that `run` set: its name, a digest of its new value, and "=OLD" or "unset".
inline constexpr absl::string_view kRunMarkVariable = "CUSHIM_EXPORTED";

// The user's own variables that name an install, as "NAME=value" words with absolute paths.
inline constexpr absl::string_view kNamedVariable = "CUSHIM_NAMED";

// For each supplied install, "KEY=PREFIX" and "KEY_lib=PREFIX": where its headers and its binaries
// are. `run` sets this variable even if it supplies nothing.
inline constexpr absl::string_view kSuppliedVariable = "CUSHIM_PRESENTED";

// The value for kRunMarkVariable.
std::string DescribeRunVariables(const os::Environment& before, const os::Environment& after);

// Restores each variable that `run` set, unless the user has changed it since.
void UndoRunVariables(os::Environment& env);

// The user's own value of `name`, a variable that names an install, even if `run` has replaced it.
// Empty if only `run` has set the variable.
std::string UsersValue(absl::string_view name, const os::Environment& env);

// Whether `path` leads into the compiler links or the prefixes that `run` makes.
bool IsInSetup(const std::string& path);

// A directory of `run`'s that `text` names and that is gone; empty if there is none.
std::string LostSetupDirectoryIn(const std::string& text);

// The prefix of the install that `run` supplied for the library with this key; empty if none.
std::string SuppliedPrefix(absl::string_view key, const os::Environment& env);

// Whether `file`, a header or library of `library`, belongs to the install that `run` supplied.
bool IsOfSuppliedInstall(const Library* library, const std::string& file,
                         const os::Environment& env);

}  // namespace cushim
